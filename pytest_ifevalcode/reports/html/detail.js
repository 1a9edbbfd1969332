// One item in full, with the conversation that it belongs to.

// `open(row, run)` shows another check of the conversation, or this check in another run.
async function detail(row, run, open) {
  const cell = row.cells[run];
  const conversation = await conversationAt(cell.conversation);
  const check = conversation.checks[cell.position];
  const attempt = judgedAttempt(conversation, check);

  function checkTab(label, position) {
    const status = conversation.checks[position].status;
    const onclick = () => open(rowOfCheck(run, cell.conversation, position), run);
    return tab(label, status, position === cell.position, onclick);
  }

  const body = element(
    "div",
    {},
    runTabs(row, run, open),
    dependencyTree(conversation, checkTab),
    checkTabs(conversation, checkTab),
    outcome(row, check, attempt),
    evidence(conversation, check),
    work(conversation, check, attempt),
    earlierTurns(conversation, check),
    besideTheWork(attempt),
  );
  return { title: conversation.name, body };
}

function rowOfCheck(run, conversation, position) {
  return index.rows.find((row) => {
    const cell = row.cells[run];
    return cell?.conversation === conversation && cell.position === position;
  });
}

function scrollToMarks(body) {
  for (const pre of body.querySelectorAll("pre:has(.marked)")) {
    pre.scrollTop = pre.querySelector(".marked").offsetTop - pre.clientHeight / 3;
  }
}

function tab(label, status, isCurrent, onclick) {
  const properties = { className: "tab", ariaCurrent: String(isCurrent), onclick };
  return element("button", properties, label, badge(status));
}

function runTabs(row, currentRun, open) {
  if (!hasSeveralRuns) return null;
  const tabs = [];
  for (const [run, cell] of row.cells.entries()) {
    if (!cell) continue;
    tabs.push(tab(index.runs[run], cell.status, run === currentRun, () => open(row, run)));
  }
  return element("p", { className: "tabs" }, tabs);
}

function checkTabs(conversation, checkTab) {
  const inTree = new Set(conversation.tree.map((branch) => branch.position));
  const tabs = [];
  for (const [position, check] of conversation.checks.entries()) {
    if (!inTree.has(position)) tabs.push(checkTab(check.name, position));
  }
  return element("p", { className: "tabs" }, tabs);
}

function dependencyTree(conversation, checkTab) {
  if (conversation.tree.length === 0) return null;
  const lists = [element("ul", { className: "tree", ariaLabel: "Dependency tree" })];
  for (const branch of conversation.tree) {
    const line = branchLine(branch, conversation.checks[branch.position], checkTab);
    const dependencies = element("ul");
    lists[branch.depth].append(element("li", {}, line, dependencies));
    lists[branch.depth + 1] = dependencies;
  }
  return [hint("Each function stands above those that it calls."), lists[0]];
}

function branchLine(branch, check, checkTab) {
  const name = element("code", {}, branch.name);
  if (!check) return element("p", {}, name, hint(branch.remark));
  const line = element("p", {}, checkTab([name, hint(`turn ${check.turn}`)], branch.position));
  const remarkClass = branch.remark === "broke here" ? "blame" : "hint";
  line.append(element("b", { className: remarkClass }, branch.remark));
  if (check.statement && branch.remark !== "see above") {
    line.append(element("span", { className: "hint statement" }, check.statement));
  }
  return line;
}

function outcome(row, check, attempt) {
  const heading = element("p", {}, badge(check.status), element("b", {}, check.reason));
  if (check.grader) {
    heading.append(element("span", { className: "status opinion" }, `opinion of ${check.grader}`));
  }
  if (attempt.ending) {
    heading.append(element("span", { className: "status yellow" }, attempt.ending));
  }
  if (row.was) heading.append(hint(`in the baseline: ${row.was}`));
  return element(
    "div",
    { className: `outcome ${check.status}` },
    heading,
    check.statement ? element("p", { className: "statement" }, `Asked: ${check.statement}`) : null,
    check.source ? element("p", { className: "source" }, `From the guide: ${check.source}`) : null,
    check.detail ? element("pre", {}, check.detail) : null,
    check.changedNothing ? element("b", { className: "unchanged" }, "No file changed.") : null,
    stepLinks(attempt, check.comparisons),
    element("code", { className: "hint" }, check.item),
  );
}

function isMarked(shown) {
  return Object.keys(shown.marks).length > 0;
}

// The lines that the verdict points at, and what the check printed.
function evidence(conversation, check) {
  const nodes = [];
  for (const shown of check.listings.filter(isMarked)) {
    nodes.push(fileSection(conversation.files[shown.file], shown.marks));
  }
  if (check.output) nodes.push(section("Output", listing(check.output)));
  return nodes;
}

// What the model was asked and what it did, beside the other runs' attempts if there are any.
function work(conversation, check, attempt) {
  const isCompared = check.comparisons.length > 0;
  const nodes = check.comparisons.map((other) => sideBySide(attempt, other, conversation));
  for (const shown of check.listings) {
    const file = conversation.files[shown.file];
    const isInComparison = isCompared && file.isDiff;
    if (!isMarked(shown) && !isInComparison) nodes.push(fileSection(file));
  }
  if (!attempt.reply) return nodes;
  if (isCompared) return [nodes, promptAndReasoning(attempt)];
  return [nodes, stepsAlone(attempt), wholeTurn(attempt)];
}

function promptAndReasoning(turn) {
  const nodes = [];
  for (const message of turn.messages) {
    const title = message.role === "user" ? "Prompt" : `Message: ${message.role}`;
    nodes.push(section(title, listing(message.text)));
  }
  if (turn.reasoning) nodes.push(section("Reasoning", listing(turn.reasoning)));
  return nodes;
}

function wholeTurn(turn) {
  return [promptAndReasoning(turn), section(replyTitle(turn), listing(...turn.reply))];
}

function earlierTurns(conversation, check) {
  const turns = conversation.turns.filter((turn) => turn.turn < check.turn);
  return turns.map((turn) => section(`Turn ${turn.turn}`, wholeTurn(turn), false));
}
