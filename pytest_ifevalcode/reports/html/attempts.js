// An attempt's patch, steps and reply, alone or beside those of another attempt.

// Gather the attempt that a check judged, in the form that the other runs' attempts have.
function judgedAttempt(conversation, check) {
  const turns = conversation.turns.filter((turn) => turn.turn <= check.turn);
  const files = check.listings.map((shown) => conversation.files[shown.file]);
  return {
    ...turns.find((turn) => turn.turn === check.turn),
    name: "this attempt",
    isOwn: true,
    status: check.status,
    blamed: check.blamed,
    changedNothing: check.changedNothing,
    steps: turns.flatMap((turn) => turn.steps),
    patch: files.filter((file) => file.isDiff),
  };
}

function stepParts(step) {
  return step.parts.map((part) => [hint(part.label), listing(part.text)]);
}

function workingStep(step, attempt) {
  const blame = attempt.blamed[step.call];
  const summary = [
    element("b", {}, `Call ${step.call}`),
    element("code", {}, step.gist),
    blame ? element("b", { className: "blame" }, blame) : null,
  ];
  const node = section(summary, [stepParts(step), hint(step.title)], Boolean(blame));
  node.className = blame ? "step blamed" : "step";
  if (attempt.isOwn) node.dataset.call = step.call;
  return node;
}

// `parting` counts the steps that the attempt shares with the one beside it.
function stepList(attempt, parting = null) {
  const work = attempt.steps.filter((step) => step.isWork);
  const nodes = work.map((step) => workingStep(step, attempt));
  if (parting !== null) {
    const words = parting < work.length ? "The attempts part here" : "It took no further step";
    nodes.splice(parting, 0, element("p", { className: "parting" }, words));
  }
  return [nodes, hint(attempt.overview)];
}

function patchOf(attempt) {
  if (attempt.patch.length > 0) return attempt.patch.map((file) => fileSection(file));
  return hint(attempt.changedNothing ? "No file changed." : "No patch was judged.");
}

function replyOf(attempt) {
  return [hint(attempt.ending), listing(...attempt.reply)];
}

function pair(subject, attempts, draw) {
  const sides = [];
  for (const attempt of attempts) {
    const heading = element("h4", {}, `${subject} of ${attempt.name}`, badge(attempt.status));
    sides.push(element("div", {}, heading, draw(attempt)));
  }
  return element("div", { className: `pair ${subject.toLowerCase()}` }, sides);
}

function partingInWords(parting) {
  if (parting === null) return "Both attempts took the same steps.";
  if (parting === 0) return "The attempts part at their first step.";
  const shared = parting === 1 ? "first step is" : `first ${parting} steps are`;
  return `The ${shared} the same, and then the attempts part.`;
}

function sideBySide(own, comparison, conversation) {
  const other = { ...conversation.attempts[comparison.attempt], ...comparison };
  if (comparison.epoch > 1) other.name += `, epoch ${comparison.epoch}`;
  const attempts = [other, own];
  const node = element("section", { className: "attempts" });
  node.append(element("h3", {}, `Against ${comparison.name}`));
  for (const diff of comparison.diffs) {
    node.append(section(`What changed in ${diff.title}`, numbered(diff)));
  }
  if (attempts.some((attempt) => attempt.patch.length > 0 || attempt.changedNothing)) {
    node.append(pair("Patch", attempts, patchOf));
  }
  if (attempts.some((attempt) => attempt.steps.length > 0)) {
    node.append(element("p", { className: "callout" }, partingInWords(comparison.parting)));
    node.append(pair("Steps", attempts, (attempt) => stepList(attempt, comparison.parting)));
  }
  if (other.reply[0] === own.reply[0] && other.ending === own.ending) {
    node.append(section(`${replyTitle(own)}, the same in both`, listing(...own.reply)));
  } else {
    node.append(pair("Reply", attempts, replyOf));
  }
  return node;
}

function replyTitle(turn) {
  return turn.ending ? `Reply, ${turn.ending}` : "Reply";
}

function stepsAlone(attempt) {
  if (attempt.steps.length === 0) return null;
  const heading = element("h3", {}, "The agent's steps");
  return element("section", { className: "attempts" }, heading, stepList(attempt));
}

function besideTheWork(attempt) {
  const steps = attempt.steps.filter((step) => !step.isWork);
  if (steps.length === 0) return null;
  const nodes = steps.map((step) => section(step.title, stepParts(step), false));
  return section("What the agent told the model, and its calls on the side", nodes, false);
}

function goToStep(call) {
  const step = byId("detail-body").querySelector(`[data-call="${call}"]`);
  step.open = true;
  step.scrollIntoView();
  step.querySelector("summary").focus({ preventScroll: true });
}

function goToParting() {
  byId("detail-body").querySelector(".steps > :last-child .parting").scrollIntoView();
}

// The verdict's links to the steps that explain it.
function stepLinks(attempt, comparisons) {
  const links = [];
  for (const step of attempt.steps) {
    const blame = attempt.blamed[step.call];
    if (step.isWork && blame) {
      links.push(link(`Call ${step.call} ${blame}`, () => goToStep(step.call)));
    }
  }
  const parted = comparisons.find((comparison) => comparison.parting !== null);
  if (parted) links.push(link(`Where it parts from ${parted.name}`, goToParting));
  return links.length > 0 ? element("p", { className: "leads" }, links) : null;
}
