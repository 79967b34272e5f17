// The list of cases. The URL is its only state: a control changes the URL, and `draw` shows what the URL says.

const PAGE = 50;
const TONES = {
  broke: "block",
  failing: "block",
  flaky: "error",
  fixed: "allow",
  unscored: "error",
  "not passing": "plain",
  passing: "plain",
  added: "accepted",
  edited: "accepted",
};

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const place = () => new URLSearchParams(location.hash.slice(1));
const isOfKind = (item, kind) => kind === "all" || item.kind === kind || item.remarks.includes(kind);
let shownPage = 0;

// An empty value takes its name out of the URL.
function remember(changes, { replace = false } = {}) {
  const next = place();
  for (const [name, value] of Object.entries(changes)) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  if (String(next) !== String(place())) history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
}

function filterBy(changes, options) {
  remember({ case: "", page: "", ...changes }, options);
  draw();
}

function row(item, isOpen) {
  const id = text(item.id);
  const summary = make(
    "summary", "",
    make("span", `tag kind ${TONES[item.kind]}`, item.kind),
    make("span", "name", id),
    ...item.remarks.map((remark) => make("span", `tag ${TONES[remark] ?? "error"}`, remark)),
    make("span", "preview", item.detail && text(item.detail.preview)),
    make("span", "group", !byId("category").hidden && text(item.category)),
    make("span", "passed", text(item.passed)),
  );
  const details = make("details", "case", summary);
  const fill = () => details.append(caseBody(item));
  details.open = isOpen;
  if (isOpen) fill(); // at once, so that a link to it can scroll it to the top
  else details.addEventListener("toggle", fill, { once: true });
  summary.addEventListener("click", () => {
    if (!details.open) remember({ case: id });
    else if (place().get("case") === id) remember({ case: "", page: shownPage && shownPage + 1 }, { replace: true });
  });
  return details;
}

function drawMenus(view, ofView, category) {
  byId("variant").value = view.name;
  const names = [...new Set(ofView.map((item) => text(item.category)))].sort();
  if (category && !names.includes(category)) names.push(category);
  byId("category").replaceChildren(new Option("All categories", ""), ...names.map((name) => new Option(name, name)));
  byId("category").value = category;
  byId("category").hidden = names.length < 2;
}

function drawKinds(found, kind) {
  for (const button of byId("kinds").children) {
    const total = found.filter((item) => isOfKind(item, button.value)).length;
    button.lastChild.textContent = count(total);
    button.setAttribute("aria-pressed", button.value === kind);
  }
}

// A shared reason is shown while a case that has it is in the list.
function drawReasons(view, matching) {
  const listed = new Set(matching.map((item) => item.detail?.reason));
  const lines = view.reasons.filter(([reason]) => listed.has(reason)).map(([reason, total]) => (
    make("p", "", make("b", "", `${count(total)} cases failed for the same reason: `), text(reason))
  ));
  byId("reasons").replaceChildren(...lines);
}

// Gives the row of the case that the URL names, if it is among those that match.
function drawList(matching, state) {
  const named = matching.findIndex((item) => text(item.id) === state.get("case"));
  const lastPage = Math.ceil(matching.length / PAGE) - 1;
  const askedPage = Math.min((parseInt(state.get("page"), 10) || 1) - 1, lastPage);
  shownPage = named < 0 ? Math.max(askedPage, 0) : Math.floor(named / PAGE);
  const start = shownPage * PAGE;
  const opened = Math.max(named - start, 0);
  const rows = matching.slice(start, start + PAGE).map((item, at) => row(item, at === opened));
  byId("list").replaceChildren(...rows);
  const range = `${count(start + 1)} to ${count(start + rows.length)} of ${count(matching.length)}`;
  byId("shown").textContent = rows.length ? range : "No case matches.";
  if (state.has("case") && named < 0) byId("shown").textContent += ` The case ${state.get("case")} is not in this list.`;
  byId("previous").disabled = shownPage === 0;
  byId("next").disabled = shownPage >= lastPage;
  return named < 0 ? undefined : rows[opened];
}

function draw() {
  const state = place();
  const view = views.find((each) => each.name === state.get("variant")) ?? views[0];
  const category = state.get("category") ?? "";
  const kind = state.get("kind") ?? "all";
  const query = state.get("search") ?? "";
  const ofView = cases.filter((item) => item.view === view);
  const holdsQuery = searchFor(query);
  const found = ofView.filter((item) => (!category || text(item.category) === category) && holdsQuery(item));
  if (byId("search").value !== query) byId("search").value = query;
  drawMenus(view, ofView, category);
  drawKinds(found, kind);
  const matching = found.filter((item) => isOfKind(item, kind));
  drawReasons(view, matching);
  return drawList(matching, state);
}

function followUrl() {
  const opened = draw();
  if (opened) opened.scrollIntoView();
  else if (place().size) byId("cases").scrollIntoView();
}

function turn(pages) {
  filterBy({ page: shownPage + pages + 1 });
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

// The name of a category or a variant, anywhere on the page, leads to its cases.
function onLink(event) {
  event.preventDefault();
  const link = event.currentTarget;
  const variant = link.closest("[data-variant]")?.dataset.variant ?? place().get("variant");
  filterBy({ variant, category: link.dataset.category, kind: "", search: "" });
  byId("cases").scrollIntoView();
}

function start() {
  for (const kind of ["all", ...Object.keys(TONES)]) {
    if (!cases.some((item) => isOfKind(item, kind))) continue;
    const button = make("button", TONES[kind], `${kind[0].toUpperCase()}${kind.slice(1)} `, make("b"));
    button.value = kind;
    button.addEventListener("click", () => filterBy({ kind: kind === "all" ? "" : kind }));
    byId("kinds").append(button);
  }
  byId("variant").append(...views.map(({ name }) => new Option(name, name)));
  byId("variant").hidden = views.length < 2;
  byId("variant").addEventListener("change", (event) => filterBy({ variant: event.target.value }));
  byId("category").addEventListener("change", (event) => filterBy({ category: event.target.value }));
  // A search is one step for Back, however many keys it took.
  byId("search").addEventListener("input", (event) => (
    filterBy({ search: event.target.value }, { replace: place().has("search") })
  ));
  byId("previous").addEventListener("click", () => turn(-1));
  byId("next").addEventListener("click", () => turn(1));
  for (const link of document.querySelectorAll('a[href="#cases"]')) link.addEventListener("click", onLink);
  document.addEventListener("keydown", onKey);
  window.addEventListener("popstate", followUrl);
  followUrl();
}

start();
