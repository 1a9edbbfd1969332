// The address holds the filters, the open item and its run. Controls only change the address,
// and `render` shows what it says, so Back, Forward, a reload and a link all do the same.

const BOXES = ["search", "bar", ...Object.keys(FILTERS)];
const NO_FILTERS = Object.fromEntries(BOXES.map((name) => [name, ""]));
const dialog = byId("detail");
const address = () => new URLSearchParams(location.hash.slice(1));
const rowNamed = (item) => rows.find((row) => row.item === item);
let filtered; // the filters that the table shows
let anchor; // the row that `j` and `k` step from, which a tab to an unlisted check leaves alone

function go(changes, { replace = false } = {}) {
  const next = address();
  for (const [name, value] of Object.entries(changes)) {
    value ? next.set(name, value) : next.delete(name);
  }
  history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
  return render();
}

async function render() {
  if (address().get("search")) await readTexts();
  const filters = BOXES.map((name) => address().get(name) ?? "");
  if (JSON.stringify(filters) !== filtered) {
    filtered = JSON.stringify(filters);
    for (const [n, name] of BOXES.entries()) {
      const box = form.elements[name];
      if (box.value !== filters[n]) box.value = filters[n];
      if (box.selectedIndex < 0) box.value = ""; // from a link to another report
    }
    applyFilters();
  }
  const row = rowNamed(address().get("item"));
  row ? await showItem(row, address().get("run") - 1) : closeItem();
}

async function showItem(row, run) {
  if (!anchor || matching.includes(row)) anchor = row;
  const asked = location.hash;
  const shown = await detail(row, row.cells[run] ? run : row.cells.findLastIndex(Boolean), open);
  if (location.hash !== asked) return;
  byId("detail-title").replaceChildren(printable(shown.title));
  byId("detail-body").replaceChildren(shown.body);
  byId("previous").disabled = !neighbour(-1);
  byId("next").disabled = !neighbour(1);
  if (!dialog.open) dialog.showModal();
  if (!document.activeElement.matches("dialog .top :enabled")) byId("detail-body").focus();
  byId("detail-body").scrollTop = 0;
  showMarks(shown.body);
}

function closeItem() {
  dialog.close();
  if (anchor) focusOn(anchor);
  anchor = null;
}

function open(row, run) {
  const kept = run === undefined ? address().get("run") : run + 1;
  go({ item: row.item, run: several && kept }, { replace: address().has("item") });
}

function neighbour(by) {
  const at = rows.indexOf(anchor);
  const listed = new Set(matching);
  const beyond = by > 0 ? rows.slice(at + 1) : rows.slice(0, at).reverse();
  return beyond.find((row) => listed.has(row));
}

function step(by) {
  const row = neighbour(by);
  if (row) open((anchor = row));
}

async function list(filters) {
  await go({ ...NO_FILTERS, ...filters });
  byId("items").scrollIntoView();
  body.querySelector("button")?.focus({ preventScroll: true });
}

// What the controls outside the table do is in their data attributes.
document.querySelector("main").onclick = ({ target }) => {
  const { item, ...filters } = target.closest("[data-item], [data-bar], [data-status]")?.dataset ?? {};
  if (item) go({ item });
  else if (filters.bar || filters.status) list(filters);
};
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = () => (byId(link.hash.slice(1)).scrollIntoView(), false);
}
// A search is one step back, however many letters it took.
form.elements.search.oninput = ({ target }) =>
  go({ search: target.value }, { replace: address().has("search") });
for (const name of Object.keys(FILTERS)) {
  form.elements[name].onchange = ({ target }) => go({ [name]: target.value });
}
form.onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => go(NO_FILTERS);
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("close").onclick = () => dialog.close();
dialog.onmousedown = (event) => event.target === dialog && dialog.close();
dialog.onclose = () => !dialog.open && address().has("item") && go({ item: "", run: "" });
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
window.onhashchange = render;
render();
