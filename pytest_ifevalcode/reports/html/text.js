// Everything reaches the page through these functions, as text nodes. No string is read as HTML.

const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;

function byId(id) {
  return document.getElementById(id);
}

function printable(text) {
  return text.replace(UNPRINTABLE, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`;
  });
}

// Children may be nested in arrays. Empty ones are left out.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) {
    if (child) node.append(typeof child === "string" ? printable(child) : child);
  }
  return node;
}

function badge(status) {
  const kind = status.includes("/") ? "mixed" : status; // as in "3/5 passed"
  return element("span", { className: `status ${kind}` }, status);
}

function hint(text) {
  return text ? element("span", { className: "hint" }, text) : null;
}

function link(text, onclick) {
  return element("button", { className: "link", onclick }, text);
}

function section(title, content, open = true) {
  return element("details", { open }, element("summary", {}, title), content);
}

// `colors` has a length in code points and a letter for each run of the text.
function coloredRuns(text, colors) {
  const characters = Array.from(text);
  const runs = [];
  let start = 0;
  for (const [, length, color] of colors.matchAll(/(\d+)(\D)/g)) {
    const end = start + Number(length);
    runs.push({ color, text: characters.slice(start, end).join("") });
    start = end;
  }
  runs.push({ color: "_", text: characters.slice(start).join("") });
  return runs;
}

// Each line holds its own line break, so that a copy keeps the blank ones.
function listing(text, colors = "") {
  const lines = [element("span")];
  for (const run of coloredRuns(text.replace(/\n$/, ""), colors)) {
    for (const [position, piece] of run.text.split("\n").entries()) {
      if (position > 0) {
        lines.at(-1).append("\n");
        lines.push(element("span"));
      }
      if (piece) lines.at(-1).append(element("span", { className: run.color }, piece));
    }
  }
  return element("pre", { className: "listing" }, lines);
}

// `marks` says what is wrong with a line, by its index. Numbers and notes are not copied.
function numbered(file, marks = {}) {
  const pre = listing(...file.text);
  pre.classList.add("numbered");
  for (const [position, line] of [...pre.children].entries()) {
    const number = file.numbers ? file.numbers[position] : position + 1;
    line.dataset.number = number ?? "";
    if (position in marks) {
      line.className = "marked";
      line.ariaCurrent = "location";
    }
    if (marks[position]) line.dataset.note = printable(marks[position]);
  }
  return pre;
}

function fileSection(file, marks = {}) {
  return section(file.title, numbered(file, marks));
}
