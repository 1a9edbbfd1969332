// The table of items, and its filters.

const PAGE = 50;
const { rows } = index;
const form = byId("filters");
const body = byId("table").tBodies[0];
const several = index.runs.length > 1;
let matching = rows;

const cellsOf = (row) => row.cells.filter(Boolean);
const statusesOf = (row) => cellsOf(row).map((cell) => cell.status);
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
  reason: (row) => cellsOf(row).map((cell) => cell.reason),
};

function mentions(row, word) {
  return (
    row.item.toLowerCase().includes(word) ||
    cellsOf(row).some(({ conversation, position }) => {
      const { said, verdicts } = texts[conversation];
      return verdicts[position].includes(word) || said.includes(word);
    })
  );
}

function applyFilters() {
  const valueOf = (name) => form.elements[name].value;
  const words = valueOf("search").toLowerCase().match(/\S+/g) ?? [];
  const chosen = Object.keys(FILTERS).filter(valueOf);
  const bar = Object.hasOwn(index.bars, valueOf("bar")) && index.bars[valueOf("bar")];
  const behind = bar ? bar.rows.map((n) => rows[n]) : rows;
  matching = behind.filter(
    (row) =>
      chosen.every((name) => FILTERS[name](row).includes(valueOf(name))) &&
      words.every((word) => mentions(row, word)),
  );
  byId("count").textContent = `${counted(matching)} of ${counted(rows)}`;
  byId("bar").hidden = !bar;
  byId("bar").replaceChildren(bar ? barInWords(valueOf("bar"), bar.says, behind) : "");
  body.replaceChildren();
  showRows(PAGE);
}

const counted = (list) => list.length.toLocaleString("en");

function barInWords(name, says, behind) {
  const passed = behind.filter((row) => statusesOf(row).every((each) => each === "passed"));
  return printable(
    `${name}. The chart says ${says}. The table lists items, which are single checks: ` +
      `${counted(behind)} behind it, of which ${counted(passed)} passed${several ? " in every run" : ""}.`,
  );
}

function showRows(count) {
  const shown = body.rows.length;
  body.append(...matching.slice(shown, shown + count).map(tableRow));
  byId("more").hidden = body.rows.length === matching.length;
}

function focusOn(row) {
  const at = matching.indexOf(row);
  if (at >= body.rows.length) showRows(at + PAGE - body.rows.length);
  body.rows[at]?.querySelector("button").focus();
}

function tableRow(row) {
  const name = /\[(.*)\]$/s.exec(row.item)?.[1] ?? row.item;
  const verdicts = row.cells.map((cell, run) =>
    element(
      "td",
      { className: several ? "run" : "", onclick: (event) => cell && (event.run = run) },
      several && element("span", { className: "hint narrow" }, index.runs[run]),
      cell ? [badge(cell.status), several && hint(cell.reason)] : hint("not run"),
      cell?.grader && badge("opinion"),
      run === row.cells.length - 1 && row.move && badge(row.move),
    ),
  );
  const { reason, why } = cellsOf(row)[0];
  return element(
    "tr",
    { onclick: (event) => open(row, event.run) },
    element("th", { scope: "row" }, element("button", {}, name)),
    element("td", {}, row.check),
    index.baseline && element("td", { className: "wide" }, row.was ? badge(row.was) : hint("new")),
    verdicts,
    !several && element("td", { className: "why" }, reason, reason && " ", hint(why)),
  );
}

function tableHead() {
  const head = (text) => element("th", { scope: "col" }, text);
  const verdicts = several ? index.runs : ["Status", "Why"];
  const heads = ["Item", "Check", index.baseline && "Baseline", ...verdicts];
  return element("tr", { className: "heads" }, heads.filter(Boolean).map(head));
}

for (const [name, valuesOf] of Object.entries(FILTERS)) {
  const values = [...new Set(rows.flatMap(valuesOf))].filter(Boolean);
  values.sort(new Intl.Collator("en", { numeric: true }).compare);
  for (const value of values) form.elements[name].append(element("option", { value }, value));
  form.elements[name].hidden = values.length === 0;
}
byId("table").tHead.append(tableHead());
byId("more").onclick = () => showRows(Math.max(PAGE, body.rows.length));
