// The cases, as views/explorer.py packed them. Each text is stored once, and stands elsewhere as its number.

const data = JSON.parse(document.getElementById("data").textContent);
const text = (number) => data.texts[number];
const views = data.views.map(([name, side, reasons]) => ({ name, side, reasons }));
const cases = data.cases.map(([view, kind, id, category, passed, remarks, detail]) => (
  { view: views[view], kind: text(kind), id, category, passed, remarks, detail: detail && unpackDetail(detail) }
));
let lowered;

function unpackDetail([where, preview, reason, fields, history, before, after]) {
  return {
    where, preview, reason, history,
    fields: fields.map(unpackField),
    before: before?.map(unpackTrial),
    after: after.map(unpackTrial),
  };
}

function unpackField([label, content, speaker, whole, background, compared]) {
  return { label, content, speaker, whole, background, compared };
}

function unpackTrial([score, output, error, reasoning, facts, grades, shown]) {
  return {
    score, output, error, reasoning, facts, shown,
    grades: grades.map(([grader, score, reason, counts]) => ({ grader, score, reason, counts })),
  };
}

function textsOf(item) {
  const { where, fields = [], before = [], after = [] } = item.detail ?? {};
  const asked = fields.flatMap((field) => [field.content].flat(3));
  const answered = [...before, ...after].flatMap((trial) => (
    [trial.output, trial.error, trial.reasoning, ...trial.grades.map((grade) => grade.reason)]
  ));
  return [item.id, item.category, where, ...asked, ...answered];
}

// Gives a test of whether a case holds every word. Each distinct text is searched once, however many cases share it.
function searchFor(query) {
  const hits = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    lowered ??= data.texts.map((each) => each.toLowerCase());
    return lowered.map((each) => each.includes(word));
  });
  return (item) => hits.every((hit) => (item.texts ??= textsOf(item)).some((number) => hit[number]));
}
