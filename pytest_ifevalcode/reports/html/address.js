// The address holds the filters, the open item and its run. Controls only change the address,
// and `render` shows what it says, so Back, Forward, a reload and a link all do the same.

const BOXES = ["search", "bar", ...Object.keys(FILTERS)];
const NO_FILTERS = Object.fromEntries(BOXES.map((name) => [name, ""]));
// The state of a history entry that was added only to show an item.
const OPENED_HERE = "opened here";
const dialog = byId("detail");
let shownFilters = null;
// The row that `j` and `k` step from. A tab to a check that is not listed leaves it alone.
let currentRow = null;
// The control outside the table that opened the item, if one did.
let opener = null;

function address() {
  return new URLSearchParams(location.hash.slice(1));
}

function addressWith(changes) {
  const next = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  return `#${next}`;
}

function goTo(changes, state = null) {
  history.pushState(state, "", addressWith(changes));
  return render();
}

// Change the address without adding a step for Back.
function amend(changes) {
  history.replaceState(history.state, "", addressWith(changes));
  return render();
}

function rowNamed(item) {
  return rows.find((row) => row.item === item);
}

async function render() {
  if (address().get("search")) await readSearchTexts();
  showFilters();
  showNotice();
  const row = rowNamed(address().get("item"));
  if (row) await showItem(row, address().get("run") - 1);
  else hideItem();
}

function showFilters() {
  const asked = address();
  const filters = JSON.stringify(BOXES.map((name) => asked.get(name)));
  if (filters === shownFilters) return;
  shownFilters = filters;
  for (const name of BOXES) {
    const box = form.elements[name];
    const value = asked.get(name) ?? "";
    if (box.value !== value) box.value = value;
    if (box.selectedIndex < 0) box.value = "";
  }
  applyFilters();
}

function isKnown(name, value) {
  if (name === "item") return Boolean(rowNamed(value));
  if (name === "bar") return Object.hasOwn(index.bars, value);
  return !Object.hasOwn(FILTERS, name) || form.elements[name].value === value;
}

// A link that was made for another report may name what this one does not have.
function showNotice() {
  const unknown = [];
  for (const [name, value] of address()) {
    if (!isKnown(name, value)) unknown.push(`${name === "in" ? "run" : name} "${value}"`);
  }
  const notice = byId("notice");
  const missing = printable(unknown.join(" and no "));
  const text = missing ? `This report has no ${missing}.` : "";
  if (text === notice.textContent) return;
  notice.textContent = text;
  notice.hidden = !text;
  if (text) notice.scrollIntoView();
}

async function showItem(row, askedRun) {
  if (!currentRow || matching.includes(row)) currentRow = row;
  const askedAddress = location.hash;
  const run = row.cells[askedRun] ? askedRun : runToOpen(row);
  const shown = await detail(row, run, openItem);
  if (location.hash !== askedAddress) return;
  const body = byId("detail-body");
  byId("detail-title").textContent = printable(shown.title);
  body.replaceChildren(shown.body);
  byId("previous").disabled = !neighbour(-1);
  byId("next").disabled = !neighbour(1);
  if (!dialog.open) dialog.showModal();
  if (!document.activeElement.matches("dialog .top :enabled")) body.focus();
  body.scrollTop = 0;
  scrollToMarks(body);
}

// Put the reader back where they were: on the control that they used, or on the row last seen.
function hideItem() {
  dialog.close();
  if (opener) opener.focus();
  else if (currentRow) focusOnRow(currentRow);
  opener = null;
  currentRow = null;
  history.scrollRestoration = "auto";
}

// However many items are read in one go, they are one step for Back.
function openItem(row, run = runToOpen(row)) {
  const changes = { item: row.item, run: hasSeveralRuns ? run + 1 : "" };
  if (rowNamed(address().get("item"))) {
    amend(changes);
  } else {
    history.scrollRestoration = "manual"; // `hideItem` knows better where the reader is
    goTo(changes, OPENED_HERE);
  }
}

// Closing takes that step back, so that Back does not show the item again.
function closeItem() {
  if (dialog.open || !rowNamed(address().get("item"))) return;
  if (history.state === OPENED_HERE) history.back();
  else amend({ item: "", run: "" });
}

function neighbour(direction) {
  const position = rows.indexOf(currentRow);
  const beyond = direction > 0 ? rows.slice(position + 1) : rows.slice(0, position).reverse();
  const listed = new Set(matching);
  return beyond.find((row) => listed.has(row));
}

// The run stays the same, unless the next row is not listed for it.
function stepToNeighbour(direction) {
  const row = neighbour(direction);
  if (!row) return;
  currentRow = row;
  const run = address().get("run") - 1;
  const isListed = matchingRuns(row, chosenFilters()).includes(run);
  openItem(row, isListed ? run : runToOpen(row));
}

async function listItems(filters) {
  await goTo({ ...NO_FILTERS, ...filters });
  byId("items").scrollIntoView();
  tableBody.querySelector("button")?.focus({ preventScroll: true });
}
