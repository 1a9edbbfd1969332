// One item in full, with the conversation that it belongs to.

const index = JSON.parse(byId("index").textContent);
const stored = [...byId("conversations").children];
const conversationAt = (number) => JSON.parse(stored[number].textContent);

// `go(row, run)` shows another check of the conversation, or this check in another run.
function showDetail(row, run, go) {
  const [number, position] = row.cells[run];
  const conversation = conversationAt(number);
  const check = conversation.checks[position];
  const rowOf = (n) =>
    index.rows.find(({ cells }) => cells[run]?.[0] === number && cells[run][1] === n);
  const goToCheck = (n) => go(rowOf(n), run);
  const turns = conversation.turns.filter((each) => each.turn <= check.turn);
  const judged = turns.at(-1)?.turn === check.turn ? turns.pop() : null;
  byId("detail-title").replaceChildren(printable(conversation.name));
  byId("detail-body").replaceChildren(
    element(
      "div",
      {},
      index.runs.length > 1 && runTabs(row, run, go),
      conversation.tree.length > 0 && tree(conversation, position, goToCheck),
      checkTabs(conversation, position, goToCheck),
      outcome(row, check),
      check.output && part("Output", listing([check.output])),
      judged?.diff && part("Diff against the baseline's reply", listing(judged.diff)),
      turns.map((turn) => part(`Turn ${turn.turn}`, exchange(turn), false)),
      judged && exchange(judged),
      check.program[0] && part("The program that ran", listing(check.program, "numbered")),
    ),
  );
  byId("detail-body").scrollTop = 0;
}

function part(title, content, open = true) {
  return element("details", { open }, element("summary", {}, title), content);
}

function tab(name, status, current, onclick) {
  const properties = { className: "tab", ariaCurrent: String(current), onclick };
  return element("button", properties, name, badge(status));
}

function runTabs(row, current, go) {
  const tabs = row.cells.map(
    (cell, run) => cell && tab(index.runs[run], cell[2], run === current, () => go(row, run)),
  );
  return element("p", { className: "tabs" }, tabs);
}

function checkTabs({ checks, tree }, current, goToCheck) {
  const drawn = new Set(tree.map((branch) => branch.check));
  const tabs = checks.map(
    (check, n) => !drawn.has(n) && tab(check.name, check.status, n === current, () => goToCheck(n)),
  );
  return element("p", { className: "tabs" }, tabs);
}

function tree({ checks, tree: branches }, current, goToCheck) {
  const lists = [element("ul", { className: "tree", ariaLabel: "Dependency tree" })];
  for (const { name, depth, check: n, remark } of branches) {
    const label = [element("code", {}, name), n !== null && hint(`turn ${checks[n].turn}`)];
    const node =
      n === null ? label : tab(label, checks[n].status, n === current, () => goToCheck(n));
    const note =
      remark === "broke here" ? element("b", { className: "red" }, remark) : hint(remark);
    lists[depth + 1] = element("ul");
    lists[depth].append(element("li", {}, element("p", {}, node, note), lists[depth + 1]));
  }
  return lists[0];
}

function outcome(row, check) {
  return element(
    "div",
    { className: `outcome ${check.status}` },
    element(
      "p",
      {},
      badge(check.status),
      element("b", {}, check.reason),
      row.was && hint(`in the baseline: ${row.was}`),
    ),
    check.detail && element("pre", {}, check.detail),
    element("code", { className: "hint" }, check.item),
  );
}

function exchange({ messages, reasoning, reply, truncated, same }) {
  const remarks = [truncated && "truncated", same && "the same as the baseline's"];
  return [
    messages.map(([role, text]) =>
      part(role === "user" ? "Prompt" : `Message: ${role}`, listing([text])),
    ),
    reasoning && part("Reasoning", listing([reasoning])),
    part(["Reply", ...remarks].filter(Boolean).join(", "), listing(reply)),
  ];
}
