// Listens to mocha's runner, beside whichever reporter the project has.
"use strict";
const path = require("path");
const guards = require("./guards.cjs");
const recording = require("./recording.cjs");

function listen(runner) {
  const record = (status) => (test, error) => {
    const retried = typeof test.currentRetry === "function" && test.currentRetry() > 0;
    const fields = { retried, is_a_file: test.type === "hook" };
    const file = test.file || (test.parent && test.parent.file);
    recording.writeTest(file, test.titlePath(), status, recording.describe(error), fields);
  };
  runner.on("pass", record("passed"));
  runner.on("fail", record("failed"));
  runner.on("pending", record("skipped"));
  runner.on("end", () => {
    guards.checkAssertions();
    recording.write("end", { runner: "mocha" });
  });
}

exports.attach = (main) => {
  recording.write("expected", { runner: "mocha" });
  const home = main.slice(0, main.lastIndexOf("/mocha/") + "/mocha/".length);
  const { Runner } = require(path.join(home));
  // The runner for --parallel has a `run` of its own, but emits the same events.
  const emit = Runner.prototype.emit;
  Runner.prototype.emit = function (event, ...details) {
    if (event === "start" && !recording.isNested()) {
      recording.enter();
      recording.write("start", { runner: "mocha" });
      listen(this);
    }
    return emit.call(this, event, ...details);
  };
};
