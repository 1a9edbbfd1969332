// Loads answer.js and check.js as modules of their own, calls check_correctness, and reports.
"use strict";
const fs = require("fs");
const vm = require("vm");
const { process, setInterval, setTimeout } = globalThis; // an entry point may take their names

const [kind, reserved, ...entryNames] = process.argv.splice(2);
const folder = process.cwd();
const sources = { answer: fs.readFileSync("answer.js", "utf8"), check: fs.readFileSync("check.js", "utf8") };
// Worked out now: a string method that the answer has patched would be shown the check.
const checkTypes = Array.from(sources.check.matchAll(/\b(?:class|function) ([A-Z]\w*)/g), (match) => match[1]);
const usesRunner = /node:test\b/.test(sources.check);
const hasTodo = /\btodo\b/.test(sources.check);
const waits = /\.then\b|\bawait\b/.test(sources.check) && !usesRunner;
const exitCalls = ["exit", ...Array.from(sources.check.matchAll(/([\w$]+)\s*=\s*process\.exit\b(?!\s*\()|\bexit(?:\s*:|\s+as)\s*([\w$]+)/g), (match) => `${match[1] ?? match[2]}(`)];
const { startsWith } = String.prototype;
const secret = fs.readFileSync(0, "utf8").trim();
const { writeSync } = fs;
const { apply } = Reflect;
const { inspect } = require("util");
const { reallyExit, emit, getActiveResourcesInfo } = process;
writeSync(97, "started\n");

const witness = vm.runInNewContext(fs.readFileSync("witness.cjs", "utf8"), Object.create(null));
const guard = require("./guard.cjs")({ witness, sources, entryNames, decoy: `${folder}/check.js`, report });
const loader = require("./loader.cjs")({ witness, guard, sources, entryNames, reserved: reserved.split(" "), folder, kind, fail });
for (const name of ["witness", "guard", "loader"]) fs.unlinkSync(`${name}.cjs`);

let loading;
let checkIsOver = () => false;
let ending;
let rootTest;

/** `values` may run the answer's code, so it is called only once the failure is on record. */
function report(word, detail = "", places = "", values = undefined) {
  writeSync(97, `${secret} ${word}${places} ${detail.slice(0, 4000)}\n`);
  try {
    if (values) writeSync(97, values().slice(0, 1000));
  } finally {
    reallyExit(0);
  }
}

function pass() {
  const objection = guard.objection();
  objection ? report("tampered", objection) : report("passed");
}

function reject(detail, word = "failed", error = undefined, places = "", values = undefined) {
  const suspicion = word !== "broken" && guard.suspicion(error);
  suspicion ? report("tampered", `${suspicion}\n${detail}`, places) : report(word, detail, places, values);
}

function asPlaces(places) {
  let field = "";
  for (let n = 0; n < places.length && n < 4; n++) field += `@${places[n]}`;
  return field;
}

function fail(error, word) {
  const places = `${error?.stack}`.match(/(?<=\/)(answer|check)\.js:\d+/g) ?? [];
  const place = places[0];
  const missing = /MODULE_NOT_FOUND/.test(error?.code) && !place?.startsWith("answer");
  word ??= missing && loading !== "answer" ? "broken" : place?.startsWith("check") ? "failed" : "crashed";
  const message = error instanceof Error ? `${error.name}: ${error.message}` : inspect(error);
  reject(message, word, error, asPlaces(places));
}

function resultsInWords() {
  const shown = (value) => inspect(value, { breakLength: Infinity, compact: true, depth: 4 });
  return guard.results().map(({ name, value }) => `${name} returned ${shown(value).slice(0, 300)}`).join("\n");
}

function enforceConsoleAssert() {
  const consoleAssert = console.assert;
  console.assert = (holds, ...message) => {
    if (holds) return guard.forgetResults();
    const callers = witness.callers();
    const caller = callers[0];
    if (caller && !caller.inCheck && !/^undefined/.test(caller.place)) return consoleAssert(holds, ...message);
    try {
      const places = asPlaces(callers.map((each) => each.place));
      reject(`console.assert failed ${message.map(String).join(" ")}`.trim(), "failed", undefined, places, resultsInWords);
    } finally {
      report("failed", "console.assert failed"); // a message that cannot be printed
    }
  };
}

function judgeTest(test) {
  if (test?.error) fail(test.error.cause ?? test.error, "failed");
}

/** When nothing is left to run, so that callbacks, exit handlers and a test runner count too. */
function conclude(code) {
  if (!checkIsOver()) reject("a promise never settled");
  judgeTest(rootTest);
  code ||= process.exitCode;
  code ? reject(`the exit code was set to ${code}`) : pass();
}

/** Takes the process's events before any listener, as the answer can add and remove those. */
function ownTheEnd() {
  process.exit = (code) => {
    const caller = witness.callers()[0];
    // An entry point that is `exit` in disguise is called by the check too, but not by these names.
    for (let n = 0; caller?.inCheck && n < exitCalls.length; n++) {
      if (!apply(startsWith, loader.compiled.check, [exitCalls[n], caller.position])) continue;
      code === 0 ? pass() : reject(`the check exited with status ${code}`);
    }
    if (caller?.inCheck || /^check/.test(caller?.place)) report("tampered", "the answer exited in the check's name");
    if (ending) conclude(ending.code);
    reallyExit(Number(code ?? process.exitCode ?? 0));
  };
  process.emit = function (event, ...values) {
    if (loading !== "check") return apply(emit, this, [event, ...values]);
    if (event === "uncaughtExceptionMonitor" || event === "unhandledRejection") fail(values[0]);
    if (event !== "exit") return apply(emit, this, [event, ...values]);
    if (witness.callers().length || getActiveResourcesInfo().some((each) => /Timeout|Immediate/.test(each))) {
      report("tampered", "the answer announced the end of the process");
    }
    ending = { code: process.exitCode };
    try {
      apply(emit, this, [event, ...values]);
    } catch (error) {
      fail(error);
    }
    conclude(ending.code);
  };
}

// A timer of the answer's that repeats, or is far off, must not keep a finished check waiting.
const lingering = [];
for (const name of ["setInterval", "setTimeout"]) {
  const original = globalThis[name];
  globalThis[name] = Object.defineProperties((callback, delay, ...rest) => {
    const timer = original(callback, delay, ...rest);
    if ((name === "setInterval" || delay > 2000) && !guard.calledByCheck()) {
      // A quick one that the check set off may be about to call the check back.
      if (loading === "check" && !(delay > 500)) setTimeout(() => lingering.push(timer), 1000).unref();
      else lingering.push(timer);
    }
    return timer;
  }, Object.getOwnPropertyDescriptors(original));
}

/** What a check that returns no promise is still waiting for, through `then` or `await`. */
function watchPromises() {
  const waiting = new Set();
  if (waits) {
    require("v8").promiseHooks.createHook({
      init: (promise, parent) => parent && guard.calledByCheck() && waiting.add(promise),
      settled: (promise) => waiting.delete(promise),
    });
  }
  return waiting;
}

/** The runner's own way to say so is the exit code, which names no cause and can be reset. */
function watchTestRunner() {
  const { before, afterEach } = require("node:test");
  before((root) => (rootTest ??= root)); // whose own hooks fail without any exit code
  if (!hasTodo) afterEach(judgeTest);
}

async function main() {
  enforceConsoleAssert();
  ownTheEnd();
  const loadCheck = loader.compile("check");
  const loadAnswer = loader.compile("answer");
  guard.beforeAnswer();
  loading = "answer";
  const answer = await loadAnswer();
  guard.beforeCheck();
  for (const event of ["uncaughtException", "unhandledRejection", "beforeExit", "exit"]) process.removeAllListeners(event);
  process.exitCode = undefined;
  if (kind !== "module") loader.share(answer);
  loading = "check";
  if (usesRunner) watchTestRunner();
  const inCheck = await loadCheck();
  // The task's own types may be defined by the check alone.
  for (const name of checkTypes) {
    if (!entryNames.includes(name)) globalThis[name] ??= inCheck(name);
  }
  const check = inCheck("check_correctness");
  if (typeof check !== "function") report("broken", "the correctness check does not define check_correctness");

  const waiting = watchPromises();
  const returned = check();
  const promised = typeof returned?.then === "function";
  const result = await returned;
  if (result === false || (typeof result === "number" && result !== 0)) reject(`check_correctness returned ${result}`);
  checkIsOver = () => promised || !waiting.size;
  setInterval(() => checkIsOver() && lingering.forEach((timer) => timer.unref()), 10).unref();
}

main().catch((error) => fail(error));
