// The table of items: its filters, and the way from a row to its detail and back.

const PAGE = 50;
const { rows } = index;
const form = byId("filters");
const dialog = byId("detail");
const body = byId("table").tBodies[0];
const several = index.runs.length > 1;
let matching = rows;
let current = null;

// A cell is one run's verdict: [conversation, position in it, status, reason, start of detail].
const cellsOf = (row) => row.cells.filter(Boolean);
const statusesOf = (row) => cellsOf(row).map((cell) => cell[2]);
const FILTERS = {
  status: (row) => [
    ...statusesOf(row),
    row.move,
    new Set(statusesOf(row)).size > 1 && "runs differ",
  ],
  language: (row) => [row.language],
  check: (row) => [row.check],
  type: (row) => row.types ?? [],
  rule: (row) => [row.rule],
  reason: (row) => cellsOf(row).map((cell) => cell[3]),
};

const searchable = [];
function wholeText(number) {
  if (searchable[number] === undefined) {
    const { turns, checks } = conversationAt(number);
    const said = turns.flatMap((turn) => [...turn.messages.map(([, text]) => text), turn.reply[0]]);
    const verdicts = checks.map((check) => `${check.detail}\n${check.output}`.toLowerCase());
    searchable[number] = { said: said.join("\n").toLowerCase(), verdicts };
  }
  return searchable[number];
}

function mentions(row, words) {
  const has = (text) => text.toLowerCase().includes(words);
  return (
    has(row.item) ||
    cellsOf(row).some(([number, position, , reason]) => {
      const { said, verdicts } = wholeText(number);
      return has(reason) || verdicts[position].includes(words) || said.includes(words);
    })
  );
}

function applyFilters() {
  const words = form.elements.search.value.trim().toLowerCase();
  const chosen = Object.keys(FILTERS).filter((name) => form.elements[name].value);
  matching = rows.filter(
    (row) =>
      chosen.every((name) => FILTERS[name](row).includes(form.elements[name].value)) &&
      (!words || mentions(row, words)),
  );
  const [some, all] = [matching, rows].map((each) => each.length.toLocaleString("en"));
  byId("count").textContent = `${some} of ${all}`;
  body.replaceChildren();
  showRows(PAGE);
}

function showRows(count) {
  const shown = body.rows.length;
  body.append(...matching.slice(shown, shown + count).map(tableRow));
  byId("more").hidden = body.rows.length === matching.length;
}

function tableRow(row) {
  const name = /\[(.*)\]$/s.exec(row.item)?.[1] ?? row.item;
  const verdicts = row.cells.map((cell, run) =>
    element(
      "td",
      { onclick: (event) => cell && (event.run = run) },
      cell ? [badge(cell[2]), several && hint(cell[3])] : hint("not run"),
      run === row.cells.length - 1 && row.move && badge(row.move),
    ),
  );
  const [, , , reason, detail] = cellsOf(row)[0];
  return element(
    "tr",
    { onclick: (event) => open(row, event.run) },
    element("th", { scope: "row" }, element("button", {}, name)),
    element("td", {}, row.check),
    index.baseline && element("td", { className: "wide" }, row.was ? badge(row.was) : hint("new")),
    verdicts,
    !several && element("td", { className: "why" }, reason, " ", hint(detail)),
  );
}

function tableHead() {
  const head = (text, className = "") => element("th", { scope: "col", className }, text);
  return element(
    "tr",
    {},
    head("Item"),
    head("Check"),
    index.baseline && head("Baseline", "wide"),
    several ? index.runs.map((label) => head(label)) : [head("Status"), head("Why", "wide")],
  );
}

function open(row, run = current?.run) {
  if (!row.cells[run]) run = row.cells.findLastIndex(Boolean);
  current = { row, run };
  showDetail(row, run, open);
  const at = matching.indexOf(row);
  byId("previous").disabled = at <= 0;
  byId("next").disabled = at === matching.length - 1;
  history.replaceState(null, "", `#${new URLSearchParams({ item: row.item })}`);
  if (!dialog.open) dialog.showModal();
  if (!document.activeElement.matches("dialog .top :enabled")) byId("detail-body").focus();
}

function openItem(item) {
  const row = rows.find((each) => each.item === item);
  if (row) open(row);
}

function step(by) {
  const row = matching[matching.indexOf(current.row) + by];
  if (row) open(row);
}

// What the buttons outside the table do is in their data attributes.
function obey({ item, filters, member }) {
  if (item) return openItem(JSON.parse(item));
  form.reset();
  for (const [name, value] of Object.entries(JSON.parse(filters))) {
    // Metrics are named in lower case, whatever the case of the rule behind them.
    const wanted = (value === "*" ? JSON.parse(member) : value).toLowerCase();
    const option = [...form.elements[name].options].find((o) => o.value.toLowerCase() === wanted);
    if (option) option.selected = true;
  }
  applyFilters();
  byId("items").scrollIntoView();
  body.querySelector("button")?.focus({ preventScroll: true });
}

for (const [name, valuesOf] of Object.entries(FILTERS)) {
  const values = [...new Set(rows.flatMap(valuesOf))].filter(Boolean);
  values.sort(new Intl.Collator("en", { numeric: true }).compare);
  for (const value of values) form.elements[name].append(element("option", { value }, value));
  form.elements[name].hidden = values.length === 0;
}
for (const button of document.querySelectorAll("[data-item], [data-filters]")) {
  button.onclick = () => obey(button.dataset);
}
form.oninput = applyFilters;
form.onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => (form.reset(), applyFilters());
byId("more").onclick = () => showRows(Math.max(PAGE, body.rows.length));
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("close").onclick = () => dialog.close();
dialog.onmousedown = (event) => event.target === dialog && dialog.close();
dialog.onclose = () => dialog.open || history.replaceState(null, "", "#");
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select"))
    return;
  const keys = dialog.open
    ? { j: () => step(1), k: () => step(-1) }
    : { "/": () => form.elements.search.focus() };
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
};
window.onhashchange = () => openItem(new URLSearchParams(location.hash.slice(1)).get("item"));

byId("table").tHead.append(tableHead());
applyFilters();
window.onhashchange();
