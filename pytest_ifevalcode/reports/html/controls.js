// Connects the page's controls and keys to the address, and starts the page.

// What the controls outside the table do is in their data attributes.
function onPageClick(event) {
  const control = event.target.closest("[data-item], [data-bar], [data-status]");
  if (!control) return;
  if (control.dataset.item) {
    opener = control;
    const row = rowNamed(control.dataset.item);
    openItem(row, runsOf(row).at(-1));
  } else {
    listItems({ ...control.dataset });
  }
}

function onTableClick(event) {
  const row = matching[event.target.closest("tr")?.sectionRowIndex];
  if (!row) return;
  const cell = event.target.closest("[data-run]");
  openItem(row, cell ? Number(cell.dataset.run) : runToOpen(row));
}

function onSectionLink(event) {
  event.preventDefault();
  byId(event.target.hash.slice(1)).scrollIntoView();
}

// A filter takes the place of a chart's bar, whose note would no longer describe the table.
function onDropDown(event) {
  goTo({ [event.target.name]: event.target.value, bar: "" });
}

// A search is one step for Back, however many letters it took.
function onSearch(event) {
  const changes = { search: event.target.value, bar: "" };
  if (address().has("search")) amend(changes);
  else goTo(changes);
}

// The second half of a double click on a row lands on the item that the first half opened.
let firstClickWasInDialog = false;

function onAnyMouseDown(event) {
  if (event.detail > 1) return;
  firstClickWasInDialog = dialog.contains(event.target);
  if (event.target === dialog) dialog.close();
}

function ignoreStrayClick(event) {
  if (event.detail < 2 || firstClickWasInDialog) return;
  event.preventDefault();
  event.stopPropagation();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) return;
  if (dialog.open && event.key === "j") stepToNeighbour(1);
  else if (dialog.open && event.key === "k") stepToNeighbour(-1);
  else if (!dialog.open && event.key === "/") form.elements.search.focus();
  else return;
  event.preventDefault();
}

document.querySelector("main").onclick = onPageClick;
tableBody.onclick = onTableClick;
for (const sectionLink of document.querySelectorAll("nav a")) sectionLink.onclick = onSectionLink;
for (const name of Object.keys(FILTERS)) form.elements[name].onchange = onDropDown;
form.elements.search.oninput = onSearch;
form.onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => goTo(NO_FILTERS);
byId("more").onclick = () => showRows(Math.max(PAGE_SIZE, tableBody.rows.length));
byId("previous").onclick = () => stepToNeighbour(-1);
byId("next").onclick = () => stepToNeighbour(1);
byId("close").onclick = () => dialog.close();
dialog.onclose = closeItem;
dialog.addEventListener("mousedown", ignoreStrayClick, { capture: true });
dialog.addEventListener("click", ignoreStrayClick, { capture: true });
document.onmousedown = onAnyMouseDown;
document.onkeydown = onKey;
window.onhashchange = render;

fillTableHead();
fillDropDowns();
render();
