// One opened case. Text reaches the page only as text nodes.

const LONG_UNCHANGED = 240; // in characters

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function fold(title, content, open = false) {
  const details = make("details", "fold", make("summary", "", title), content);
  details.open = open;
  return details;
}

function scoreTone(score) {
  return { 0: "block", 1: "allow" }[score] ?? "error";
}

function scoreTag(score, label = "") {
  const word = { null: "unscored", 0: "fail", 1: "pass" }[score] ?? String(+score.toPrecision(3));
  return make("span", `tag ${scoreTone(score)}`, label + word);
}

// Every second piece is a change.
function marked(pieces, mark) {
  const nodes = pieces.map(text).map((piece, at) => (at % 2 && piece ? make(mark, "", piece) : piece));
  return make("pre", `side-${mark}`, ...nodes);
}

function passageRow([old, now], whole) {
  if (old.length > 1) return make("div", "passage changed", marked(old, "del"), marked(now, "ins"));
  const same = text(now[0]);
  if (whole || same.length <= LONG_UNCHANGED) return make("div", "passage", make("pre", "", same), make("pre", "", same));
  return fold(`${same.length.toLocaleString("en")} characters are the same`, make("pre", "", same));
}

// Both sides share each row, so they open at the same change and scroll as one.
function comparison(field, side) {
  const heads = make("div", "passage heads", make("span", "side-del", "Baseline"), make("span", "side-ins", side));
  const rows = field.content.map((passage) => passageRow(passage, field.whole));
  return make("dd", `comparison ${field.whole ? "whole" : ""}`, heads, ...rows);
}

function fieldValue(field, side) {
  if (Array.isArray(field.content)) return comparison(field, side);
  const value = text(field.content);
  if (field.background) return make("dd", "", fold(value.slice(0, 80), make("div", "turn", value)));
  if (field.speaker) return make("dd", `turn ${field.speaker}`, value);
  const note = field.compared && make("small", "same", "The same on both sides");
  return make("dd", field.whole && "whole", note, field.whole ? make("pre", "", value) : value);
}

// A test runner lines its message up in columns.
function reasonValue(reason) {
  return make("dd", "", reason.includes("\n") ? make("pre", "", reason) : reason);
}

function historyValue(history) {
  const tags = history.map(([score, passed]) => make("span", `tag ${scoreTone(score)}`, text(passed)));
  return make("dd", "versions", ...tags, make("small", "", "oldest first; the last two are the baseline and this run"));
}

// Trials that gave the same output and grades are shown once. The one that is compared above comes first.
function alike(trials) {
  const groups = new Map();
  trials.forEach((trial, at) => {
    const key = JSON.stringify([trial.score, trial.output, trial.error, trial.reasoning, trial.grades]);
    if (!groups.has(key)) groups.set(key, { ...trial, numbers: [], facts: new Set() });
    const group = groups.get(key);
    group.numbers.push(at + 1);
    group.facts.add(text(trial.facts));
    group.shown ||= trial.shown;
  });
  return [...groups.values()].sort((one, other) => other.shown - one.shown);
}

function gradeLine(grade) {
  const advisory = !grade.counts && make("small", "", "does not count ");
  return make("p", "", scoreTag(grade.score, `${text(grade.grader)}: `), " ", advisory, text(grade.reason));
}

function trialBlock(trial) {
  const numbers = `${trial.numbers.length > 1 ? "Trials" : "Trial"} ${trial.numbers.join(", ")}`;
  const facts = [...trial.facts].filter(Boolean).join(" | ");
  return make(
    "div", "trial",
    make("p", "", scoreTag(trial.score), ` ${numbers} `, make("small", "", facts)),
    text(trial.error) && make("p", "", make("span", "tag block", "error"), " ", text(trial.error)),
    ...trial.grades.map(gradeLine),
    fold("Whole output", make("pre", "", text(trial.output)), !trial.shown),
    text(trial.reasoning) && fold("The model's reasoning", make("pre", "", text(trial.reasoning))),
  );
}

function trialColumn(title, trials) {
  return make("div", "", make("h3", "", title), ...alike(trials).map(trialBlock));
}

function caseBody(item) {
  if (!item.detail) return make("p", "body aside", "Its text was cut to keep this page small.");
  const { where, reason, fields, history, before, after } = item.detail;
  const side = item.view.side;
  const terms = fields.flatMap((field) => [make("dt", "", text(field.label)), fieldValue(field, side)]);
  if (text(reason)) terms.unshift(make("dt", "", "why"), reasonValue(text(reason)));
  if (history.length) terms.push(make("dt", "", "history"), historyValue(history));
  const place = [text(item.category), text(where)].filter(Boolean).join(" · ");
  terms.push(make("dt", "", "case"), make("dd", "", make("code", "id", text(item.id)), " ", make("small", "", place)));
  const trials = make("div", "sides", before && trialColumn("Baseline", before), trialColumn(before ? side : "Trials", after));
  return make("div", "body", make("dl", "", ...terms), trials);
}
