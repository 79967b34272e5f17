// The list of cases. Text reaches the page only as text nodes. views/explorer.py writes the data.

const PAGE = 50;
const TONES = {
  broke: "block",
  failing: "block",
  flaky: "error",
  fixed: "allow",
  unscored: "error",
  "not passing": "plain",
  passing: "plain",
};

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const text = (number) => data.texts[number];
const count = (number) => number.toLocaleString("en");
const cases = data.cases.map(([view, kind, id, category, passed, remarks, detail]) => (
  { view, kind: text(kind), id, category, passed, remarks, detail }
));
const state = { kind: "all", page: 0, matching: [] };
let lowered;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function scoreTag(score, label = "") {
  const [tone, word] = score === null ? ["error", "unscored"]
    : score === 1 ? ["allow", "pass"]
    : score === 0 ? ["block", "fail"]
    : ["error", String(+score.toPrecision(3))];
  return make("span", `tag ${tone}`, label + word);
}

// Trials that gave the same output and grades are shown once.
function alike(trials) {
  const groups = new Map();
  trials.forEach(([score, output, error, reasoning, facts, grades], at) => {
    const key = JSON.stringify([score, output, error, reasoning, grades]);
    if (!groups.has(key)) groups.set(key, { score, output, error, reasoning, grades, numbers: [], facts: [] });
    groups.get(key).numbers.push(at + 1);
    groups.get(key).facts.push(text(facts));
  });
  return [...groups.values()];
}

function outputBlock(output, other, mark) {
  const ours = readable(text(output));
  const runs = other ? runsAgainst(ours, readable(text(other.output))) : [[ours, false]];
  const block = make("pre");
  for (const [words, changed] of runs) block.append(changed ? make(mark, "", words) : words);
  return block;
}

function trialBlock(trial, other, mark) {
  const numbers = `${trial.numbers.length > 1 ? "Trials" : "Trial"} ${trial.numbers.join(", ")}`;
  const facts = [...new Set(trial.facts)].filter(Boolean).join(" | ");
  const grades = trial.grades.map(([grader, score, reason, counts]) => (
    make("p", "", scoreTag(score, `${text(grader)}: `), " ", !counts && make("small", "", "does not count "), text(reason))
  ));
  return make(
    "div", "trial",
    make("p", "", scoreTag(trial.score), ` ${numbers} `, make("small", "", facts)),
    outputBlock(trial.output, other, mark),
    text(trial.error) && make("p", "", make("span", "tag block", "error"), " ", text(trial.error)),
    ...grades,
    text(trial.reasoning)
      && make("details", "", make("summary", "", "The model's reasoning"), make("pre", "", text(trial.reasoning))),
  );
}

// The trial that shows the move most plainly comes first, and is the one that the other side is marked against.
function sides(item, before, after) {
  const rising = item.kind === "fixed" ? -1 : 1;
  const ordered = (trials, way) => alike(trials ?? []).sort((a, b) => way * ((a.score ?? 0) - (b.score ?? 0)));
  const [old, now] = [ordered(before, -rising), ordered(after, rising)];
  const column = (title, trials, other, mark) => (
    make("div", "", make("h3", "", title), ...trials.map((trial) => trialBlock(trial, other, mark)))
  );
  const title = before ? data.views[item.view][1] : "Output";
  return make("div", "sides", before && column("Baseline", old, now[0], "del"), column(title, now, old[0], "ins"));
}

function body(item) {
  if (!item.detail) return make("p", "body aside", "Its text was cut to keep this file small.");
  const [where, input, expected, before, after] = item.detail;
  const facts = [
    ["Case", [item.id, item.category, where].map(text).join(" · ")],
    ["Input", readable(text(input))],
    ["Expected", text(expected)],
  ];
  const terms = facts.flatMap(([name, value]) => (value === undefined ? [] : [make("dt", "", name), make("dd", "", value)]));
  return make("div", "body", make("dl", "", ...terms), sides(item, before, after));
}

function row(item) {
  const summary = make(
    "summary", "",
    make("span", `tag kind ${TONES[item.kind]}`, item.kind),
    make("span", "name", text(item.id)),
    make("span", "group", text(item.category)),
    ...item.remarks.map((remark) => make("span", "tag error", remark)),
    make("span", "preview", item.detail && text(item.detail[1]).slice(0, 200)),
    make("span", "passed", text(item.passed)),
  );
  const details = make("details", "case", summary);
  details.addEventListener("toggle", () => {
    details.append(body(item));
    for (const block of details.querySelectorAll("pre")) {
      block.scrollTop = (block.querySelector("del, ins")?.offsetTop ?? 0) - block.clientHeight / 2;
    }
  }, { once: true });
  return details;
}

function textsOf(item) {
  const [where, input, expected, before, after] = item.detail ?? [];
  const trials = [...(before ?? []), ...(after ?? [])];
  const told = trials.flatMap(([, output, error, reasoning, , grades]) => [output, error, reasoning, ...grades.map((it) => it[2])]);
  return [item.id, item.category, where, input, expected, ...told];
}

// Each distinct text is searched once, however many cases share it. A case must hold every word.
function searchFor(query) {
  const hits = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    lowered ??= data.texts.map((each) => each.toLowerCase());
    return lowered.map((each) => each.includes(word));
  });
  return (item) => hits.every((hit) => (item.texts ??= textsOf(item)).some((number) => hit[number]));
}

function filter() {
  const [view, category] = [Number(byId("variant").value), byId("category").value];
  const found = searchFor(byId("search").value);
  const matching = cases.filter((item) => item.view === view && (!category || item.category === Number(category)) && found(item));
  const counts = { all: matching.length };
  for (const { kind } of matching) counts[kind] = (counts[kind] ?? 0) + 1;
  for (const button of byId("kinds").children) {
    button.lastChild.textContent = count(counts[button.value] ?? 0);
    button.setAttribute("aria-pressed", button.value === state.kind);
  }
  state.matching = matching.filter((item) => state.kind === "all" || item.kind === state.kind);
  show(0);
}

function show(page) {
  const [start, total] = [page * PAGE, state.matching.length];
  const rows = state.matching.slice(start, start + PAGE).map(row);
  state.page = page;
  byId("list").replaceChildren(...rows);
  if (rows.length) rows[0].open = true;
  byId("shown").textContent = total ? `${count(start + 1)} to ${count(start + rows.length)} of ${count(total)}` : "No case matches.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = start + PAGE >= total;
}

function turn(pages) {
  show(state.page + pages);
  byId("list").querySelector("summary").focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...byId("list").children];
    const at = rows.indexOf(event.target.closest(".case"));
    rows[at < 0 ? 0 : at + (event.key === "j" ? 1 : -1)]?.firstChild.focus();
  }
}

function start() {
  const kinds = new Set(cases.map((item) => item.kind));
  for (const kind of ["all", ...Object.keys(TONES).filter((each) => kinds.has(each))]) {
    const button = make("button", TONES[kind], `${kind[0].toUpperCase()}${kind.slice(1)} `, make("b"));
    button.value = kind;
    button.addEventListener("click", () => {
      state.kind = kind;
      filter();
    });
    byId("kinds").append(button);
  }
  const categories = new Map(cases.map((item) => [text(item.category), item.category]));
  byId("category").append(new Option("All categories", ""));
  for (const name of [...categories.keys()].sort()) byId("category").append(new Option(name, categories.get(name)));
  byId("category").hidden = categories.size < 2;
  byId("variant").append(...data.views.map(([name], number) => new Option(name, number)));
  byId("variant").hidden = data.views.length < 2;
  for (const link of document.querySelectorAll("[data-category]")) {
    link.addEventListener("click", () => {
      [state.kind, byId("search").value, byId("category").value] = ["all", "", categories.get(link.dataset.category) ?? ""];
      filter();
    });
  }
  byId("search").addEventListener("input", filter);
  for (const id of ["variant", "category"]) byId(id).addEventListener("change", filter);
  byId("previous").addEventListener("click", () => turn(-1));
  byId("next").addEventListener("click", () => turn(1));
  document.addEventListener("keydown", onKey);
  filter();
}

start();
