// One item in full, with the conversation that it belongs to.

// `go(row, run)` shows another check of the conversation, or this check in another run.
async function detail(row, run, go) {
  const { conversation: number, position } = row.cells[run];
  const conversation = await conversationAt(number);
  const check = conversation.checks[position];
  const rowOf = (n) =>
    index.rows.find(({ cells }) => cells[run]?.conversation === number && cells[run].position === n);
  const goToCheck = (n) => go(rowOf(n), run);
  const turns = conversation.turns.filter((each) => each.turn <= check.turn);
  const judged = turns.at(-1)?.turn === check.turn ? turns.pop() : null;
  const files = (marked) =>
    check.listings
      .filter(({ marks }) => Object.keys(marks).length > 0 === marked)
      .map(({ file, marks }) => [conversation.files[file], marks])
      .map(([file, marks]) => part(file.title, numbered(file, marks)));
  const body = element(
    "div",
    {},
    index.runs.length > 1 && runTabs(row, run, go),
    conversation.tree.length > 0 && tree(conversation, position, goToCheck),
    checkTabs(conversation, position, goToCheck),
    outcome(row, check),
    files(true),
    check.output && part("Output", listing([check.output])),
    judged?.diffs.map(([name, diff]) => diff && part(`Diff against ${name}`, listing(diff))),
    files(false),
    turns.map((turn) => part(`Turn ${turn.turn}`, exchange(turn), false)),
    judged && exchange(judged, await rivalReply(row, run, check.turn)),
  );
  return { title: conversation.name, body };
}

async function rivalReply(row, run, turn) {
  const rival = index.rivals[run];
  if (!row.cells[rival]) return null;
  const { turns } = await conversationAt(row.cells[rival].conversation);
  const found = turns.find((each) => each.turn === turn);
  return found && part(`Reply of ${index.runs[rival]}`, listing(found.reply));
}

function showMarks(body) {
  for (const pre of body.querySelectorAll("pre:has(.marked)")) {
    pre.scrollTop = pre.querySelector(".marked").offsetTop - pre.clientHeight / 3;
  }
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
    (cell, run) => cell && tab(index.runs[run], cell.status, run === current, () => go(row, run)),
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
      opinion(check.grader),
      row.was && hint(`in the baseline: ${row.was}`),
    ),
    check.detail && element("pre", {}, check.detail),
    element("code", { className: "hint" }, check.item),
  );
}

function agentStep([title, isWork, parts]) {
  const texts = parts.map(([label, text]) => [hint(label), listing([text])]);
  return part(title, texts, isWork);
}

function exchange({ messages, overview, steps, reasoning, reply, ending, diffs }, rival) {
  const same = diffs.map(([name, diff]) => !diff && `the same as in ${name}`);
  const title = ["Reply", ending, ...same].filter(Boolean).join(", ");
  return [
    messages.map(([role, text]) =>
      part(role === "user" ? "Prompt" : `Message: ${role}`, listing([text])),
    ),
    overview && part(`The agent's work: ${overview}`, steps.map(agentStep)),
    reasoning && part("Reasoning", listing([reasoning])),
    element("div", { className: "replies" }, part(title, listing(reply)), rival),
  ];
}
