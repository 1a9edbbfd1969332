// A jest reporter. It is added to the configuration that jest has read, so the project's own stay.
"use strict";
const Module = require("module");
const path = require("path");
const recording = require("./recording.cjs");

const STATUSES = { passed: "passed", failed: "failed" };

function probed(read) {
  const reporters = [...(read.globalConfig.reporters || [["default", {}]]), [__filename, {}]];
  const setup = path.join(__dirname, "jest_setup.cjs");
  const configs = read.configs.map((config) => ({
    ...config,
    setupFilesAfterEnv: [...(config.setupFilesAfterEnv || []), setup],
  }));
  return { ...read, configs, globalConfig: { ...read.globalConfig, reporters } };
}

module.exports = class Recorder {
  static attach() {
    recording.enter();
    recording.write("expected", { runner: "jest" });
    const load = Module._load;
    Module._load = function (request, ...rest) {
      const loaded = load.call(this, request, ...rest);
      if (request !== "jest-config") return loaded;
      const readConfigs = (...given) => {
        const read = loaded.readConfigs(...given);
        return read.then ? read.then(probed) : probed(read);
      };
      return Object.create(loaded, { readConfigs: { value: readConfigs, enumerable: true } });
    };
  }

  onRunStart() {
    recording.write("start", { runner: "jest" });
  }

  onTestResult(test, { testFilePath, testExecError, failureMessage, testResults }) {
    if (testExecError) recording.writeTest(testFilePath, [], "failed", failureMessage);
    for (const result of testResults) {
      const titles = [...result.ancestorTitles, result.title];
      const status = STATUSES[result.status] || "skipped";
      const fields = { retried: result.invocations > 1 };
      recording.writeTest(testFilePath, titles, status, result.failureMessages.join("\n"), fields);
    }
  }

  onRunComplete() {
    recording.write("end", { runner: "jest" });
  }

  getLastError() {}
};
