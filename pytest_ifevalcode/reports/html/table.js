// The table of items, and its filters.

const PAGE_SIZE = 50;
const rows = index.rows;
const form = byId("filters");
const tableBody = byId("table").tBodies[0];
let matching = rows;

// Each filter gives the values under which one run's cell of a row is listed.
const FILTERS = {
  in: (row, run) => [hasSeveralRuns ? index.runs[run] : null],
  status: (row, run) => [row.cells[run].status, moveOf(row, run), disagreement(row)],
  language: (row) => [row.language],
  check: (row) => [row.check],
  type: (row) => row.types ?? [],
  rule: (row) => [row.rule],
  reason: (row, run) => [row.cells[run].reason],
};

function runsOf(row) {
  return [...row.cells.keys()].filter((run) => row.cells[run]);
}

function statusesOf(row) {
  return runsOf(row).map((run) => row.cells[run].status);
}

// Only the last run is compared with the baseline.
function moveOf(row, run) {
  return run === row.cells.length - 1 ? row.move : null;
}

function disagreement(row) {
  return new Set(statusesOf(row)).size > 1 ? "runs differ" : null;
}

function chosenFilters() {
  const filters = [];
  for (const [name, valuesOf] of Object.entries(FILTERS)) {
    const value = form.elements[name].value;
    if (value) filters.push((row, run) => valuesOf(row, run).includes(value));
  }
  const words = form.elements.search.value.toLowerCase().match(/\S+/g) ?? [];
  for (const word of words) filters.push((row, run) => mentions(row, run, word));
  return filters;
}

function mentions(row, run, word) {
  if (row.item.toLowerCase().includes(word)) return true;
  const cell = row.cells[run];
  const texts = searchTexts[cell.conversation];
  return texts.verdicts[cell.position].includes(word) || texts.said.includes(word);
}

function matchingRuns(row, filters) {
  return runsOf(row).filter((run) => filters.every((accepts) => accepts(row, run)));
}

// The run in which a row opens. It is one for which the row is listed, and at best a failure.
function runToOpen(row) {
  const listed = matchingRuns(row, chosenFilters());
  const runs = listed.length > 0 ? listed : runsOf(row);
  return runs.findLast((run) => row.cells[run].status !== "passed") ?? runs.at(-1);
}

function applyFilters() {
  const barName = form.elements.bar.value;
  const bar = Object.hasOwn(index.bars, barName) ? index.bars[barName] : null;
  const candidates = bar ? bar.rows.map((number) => rows[number]) : rows;
  const filters = chosenFilters();
  matching = candidates.filter((row) => matchingRuns(row, filters).length > 0);
  byId("count").textContent = `${counted(matching)} of ${counted(rows)}`;
  byId("empty").hidden = matching.length > 0;
  byId("bar").hidden = !bar;
  byId("bar").textContent = bar ? barInWords(barName, bar.says, candidates) : "";
  tableBody.replaceChildren();
  showRows(PAGE_SIZE);
}

function counted(list) {
  return list.length.toLocaleString("en");
}

function barInWords(name, says, behind) {
  const passed = behind.filter((row) => statusesOf(row).every((status) => status === "passed"));
  const where = hasSeveralRuns ? " in every run" : "";
  return printable(
    `${name}. The chart says ${says}. The table lists items, which are single checks: ` +
      `${counted(behind)} behind it, of which ${counted(passed)} passed${where}.`,
  );
}

function showRows(count) {
  const shown = tableBody.rows.length;
  for (const row of matching.slice(shown, shown + count)) tableBody.append(tableRow(row));
  byId("more").hidden = tableBody.rows.length === matching.length;
}

function focusOnRow(row) {
  const position = matching.indexOf(row);
  if (position >= tableBody.rows.length) showRows(position + PAGE_SIZE - tableBody.rows.length);
  tableBody.rows[position]?.querySelector("button").focus();
}

function verdictCell(row, run) {
  const cell = row.cells[run];
  const node = element("td");
  if (hasSeveralRuns) {
    node.className = "run";
    node.append(element("span", { className: "hint narrow" }, index.runs[run]));
  }
  if (!cell) {
    node.append(hint("not run"));
    return node;
  }
  node.dataset.run = run;
  node.append(badge(cell.status));
  if (hasSeveralRuns && cell.reason) node.append(hint(cell.reason));
  if (cell.grader) node.append(badge("opinion"));
  if (moveOf(row, run)) node.append(badge(row.move));
  return node;
}

function tableRow(row) {
  const name = /\[(.*)\]$/s.exec(row.item)?.[1] ?? row.item;
  const node = element("tr");
  node.append(element("th", { scope: "row" }, element("button", {}, name)));
  node.append(element("td", {}, row.check));
  if (index.baseline) {
    node.append(element("td", { className: "wide" }, row.was ? badge(row.was) : hint("new")));
  }
  for (const run of row.cells.keys()) node.append(verdictCell(row, run));
  if (!hasSeveralRuns) {
    const { reason, why } = row.cells[0];
    node.append(element("td", { className: "why" }, reason ? `${reason} ` : "", hint(why)));
  }
  return node;
}

function fillTableHead() {
  const heads = ["Item", "Check"];
  if (index.baseline) heads.push("Baseline");
  const verdictHeads = hasSeveralRuns ? index.runs : ["Status", "Why"];
  const cells = [...heads, ...verdictHeads].map((head) => element("th", { scope: "col" }, head));
  byId("table").tHead.append(element("tr", { className: "heads" }, cells));
}

function fillDropDowns() {
  const inNumberOrder = new Intl.Collator("en", { numeric: true }).compare;
  for (const [name, valuesOf] of Object.entries(FILTERS)) {
    const found = new Set();
    for (const row of rows) {
      for (const value of runsOf(row).flatMap((run) => valuesOf(row, run))) found.add(value);
    }
    const values = [...found].filter(Boolean).sort(inNumberOrder);
    for (const value of values) form.elements[name].append(element("option", { value }, value));
    form.elements[name].hidden = values.length === 0;
  }
}
