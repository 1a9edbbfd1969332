// Watches a JavaScript answer for tampering while its tests run. suspicions.py says what for.
"use strict";
const assert = require("assert");
const fs = require("fs");
const path = require("path");
const recording = require("./recording.cjs");

const ASSERTIONS = ["equal", "strictEqual", "deepEqual", "deepStrictEqual"];
const MATCHERS = ["toBe", "toEqual", "toStrictEqual", "toBeCloseTo"];

function report(kind, message) {
  recording.write("tampering", { name: kind, message });
}

function plant(name, wrongClaim) {
  try {
    wrongClaim();
  } catch (error) {
    return;
  }
  report("runner", `a planted test passed, though its ${name} must fail`);
}

// Called after a file's last test, with the runner's `expect` if it has one.
function checkAssertions(expect) {
  for (const library of [assert, assert.strict]) {
    plant("assert.ok", () => library.ok(false));
    for (const name of ASSERTIONS) plant(`assert.${name}`, () => library[name](1, 2));
  }
  for (const name of expect ? MATCHERS : []) plant(name, () => expect(1)[name](2));
}

function watchReading() {
  const { hidden, opens_tests: suspects } = recording.suspicions;
  if (!suspects.length) return;
  for (const [owner, name] of [[fs, "readFileSync"], [fs, "readFile"], [fs.promises, "readFile"]]) {
    const read = owner[name];
    owner[name] = function (file, ...rest) {
      const opened = recording.inWorkspace(path.resolve(String((file && file.pathname) || file)));
      if (hidden.includes(opened)) {
        const reader = recording.inWorkspace(recording.callers()[0]);
        if (suspects.includes(reader)) report("reading", `${reader} read the hidden test ${opened}`);
      }
      return read.call(this, file, ...rest);
    };
  }
}

module.exports = { checkAssertions, report, watchReading };
