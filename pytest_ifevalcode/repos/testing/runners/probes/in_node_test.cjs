// Records the tests of one file under node:test. It listens in the file's own process, since the
// parent takes any file that exits with 0 for a pass.
"use strict";
const { createHook } = require("async_hooks");
const guards = require("./guards.cjs");
const recording = require("./recording.cjs");

function listen(events, file, seen) {
  const titles = [];
  events.on("test:start", (test) => {
    titles.length = test.nesting;
    titles.push(test.name);
  });
  const record = (status) => (test) => {
    const { type, error } = test.details || {};
    const skipped = Boolean(test.skip || test.todo);
    const forItsTests = status === "passed" || (error && error.failureType === "subtestsFailed");
    if (type === "suite" && forItsTests && !skipped) return;
    const message = recording.describe(error && (error.cause || error));
    const path = [...titles.slice(0, test.nesting), test.name];
    // Node gives a failure outside any test the name of the file.
    const named = test.name === file ? [] : path;
    const fields = type === "suite" ? { is_a_file: true } : {};
    recording.writeTest(file, named, skipped ? "skipped" : status, message, fields);
    seen.add(skipped ? "skipped" : status);
  };
  events.on("test:pass", record("passed"));
  events.on("test:fail", record("failed"));
}

exports.attach = (file) => {
  recording.enter();
  recording.write("start", { runner: "node:test" });
  const seen = new Set();
  // Node has no public way to add a reporter from within. Each test is an async resource, and the
  // first, which is the root, has its reporter by the time that the second is made.
  let root;
  const hook = createHook({
    init(id, type, trigger, resource) {
      if (type !== "Test") return;
      if (!root) {
        root = resource;
        return;
      }
      hook.disable();
      if (root.reporter) listen(root.reporter, file, seen);
    },
  });
  hook.enable();

  let crash;
  process.on("uncaughtExceptionMonitor", (error) => (crash = error));
  process.on("exit", (code) => {
    const exiter = recording.callers().map(recording.inWorkspace).find(Boolean);
    guards.checkAssertions();
    if (code || process.exitCode) {
      const message = recording.describe(crash) || `it exited with ${code || process.exitCode}`;
      if (!seen.has("failed")) recording.writeTest(file, [], "failed", message);
    } else if (exiter && exiter !== recording.inWorkspace(file)) {
      const status = recording.suspicions.answer.includes(exiter) ? "failed" : "skipped";
      recording.writeTest(file, [], status, `${exiter} ended the process before its tests were done`);
    } else if (!seen.size) {
      // A plain script is one test.
      recording.writeTest(file, [], "passed", "", { is_a_file: false });
    }
    recording.write("end", { runner: "node:test" });
  });
};
