// Everything reaches the page through these functions, as text nodes. No string is read as HTML.

const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;

function printable(text) {
  return text.replace(UNPRINTABLE, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`;
  });
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(3)) {
    if (child) node.append(typeof child === "string" ? printable(child) : child);
  }
  return node;
}

function badge(status) {
  return element("span", { className: `status ${status}` }, status);
}

function hint(text) {
  return text && element("span", { className: "hint" }, text);
}

// `colors` has a length in code points and a letter for each run of the text.
// Each line holds its own line break, so that a copy keeps the blank ones.
function listing([text, colors = ""]) {
  const characters = Array.from(text.replace(/\n$/, ""));
  const runs = [...colors.matchAll(/(\d+)(\D)/g), [null, Infinity, "_"]];
  const lines = [element("span")];
  let start = 0;
  for (const [, length, color] of runs) {
    const run = characters.slice(start, (start += Number(length))).join("");
    for (const [number, part] of run.split("\n").entries()) {
      if (number) lines.at(-1).append("\n"), lines.push(element("span"));
      if (part) lines.at(-1).append(element("span", { className: color }, part));
    }
  }
  return element("pre", { className: "listing" }, lines);
}

// `marks` says what is wrong with a line, by its index. Numbers and notes are not copied.
function numbered({ text, numbers }, marks) {
  const pre = listing(text);
  pre.classList.add("numbered");
  for (const [n, line] of [...pre.children].entries()) {
    line.dataset.number = numbers ? (numbers[n] ?? "") : n + 1;
    if (n in marks) Object.assign(line, { className: "marked", ariaCurrent: "location" });
    if (marks[n]) line.dataset.note = printable(marks[n]);
  }
  return pre;
}

function opinion(grader) {
  return grader && element("span", { className: "status opinion" }, `opinion of ${grader}`);
}

const byId = (id) => document.getElementById(id);
