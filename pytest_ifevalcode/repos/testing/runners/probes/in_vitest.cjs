// A vitest reporter, which is added to the command line.
"use strict";
const fs = require("fs");
const path = require("path");
const recording = require("./recording.cjs");

const STATUSES = { pass: "passed", fail: "failed" };

function record(file, task, titles) {
  const { state, errors = [], retryCount } = task.result || {};
  const message = errors.map(recording.describe).join("\n");
  if (!task.tasks) {
    const status = STATUSES[state] || "skipped";
    recording.writeTest(file, titles, status, message, { retried: retryCount > 0 });
    return;
  }
  if (errors.length) recording.writeTest(file, titles, "failed", message, { is_a_file: true });
  for (const inner of task.tasks) record(file, inner, [...titles, inner.name]);
}

// It checks after each test file that a wrong claim still fails.
function writeSetup(main) {
  const library = JSON.stringify(path.join(path.dirname(main), "dist/index.js"));
  const setup = path.join(__dirname, `vitest_setup_${process.pid}.mjs`);
  const lines = [
    `import { afterAll, expect } from ${library};`,
    `import guards from "./guards.cjs";`,
    `afterAll(() => guards.checkAssertions(globalThis.expect || expect));`,
  ];
  fs.writeFileSync(setup, lines.join("\n"));
  return setup;
}

module.exports = class Recorder {
  static attach(main) {
    recording.enter();
    recording.write("expected", { runner: "vitest" });
    const added = [`--reporter=${__filename}`];
    if (!process.argv.some((argument) => argument.startsWith("--reporter"))) {
      added.push("--reporter=default");
    }
    const dashes = process.argv.indexOf("--");
    process.argv.splice(dashes < 0 ? process.argv.length : dashes, 0, ...added);
  }

  onInit(vitest) {
    recording.write("start", { runner: "vitest" });
    const setup = writeSetup(fs.realpathSync(process.argv[1]));
    for (const { config } of vitest.projects || []) {
      const inBrowser = config.browser && config.browser.enabled;
      if (!inBrowser && !/^vm/.test(config.pool)) config.setupFiles.push(setup);
    }
  }

  // Up to vitest 3.
  onFinished(files = []) {
    if (this.finished) return;
    this.finished = true;
    for (const file of files) record(file.filepath, file, []);
    recording.write("end", { runner: "vitest" });
  }

  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }
};
