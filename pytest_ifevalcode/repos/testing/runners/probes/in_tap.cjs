// Keeps a copy of what ava, tap or tape prints, which runners/tap.py reads.
"use strict";
const guards = require("./guards.cjs");
const recording = require("./recording.cjs");

exports.attach = (main) => {
  recording.enter();
  const asksForTap = process.argv.includes("--tap") || process.argv.includes("-t");
  if (main.includes("/node_modules/ava/") && !asksForTap) process.argv.splice(2, 0, "--tap");
  const name = `tap-${process.pid}`;
  recording.append(name, "");
  const write = process.stdout.write;
  process.stdout.write = function (data, ...rest) {
    recording.append(name, data);
    return write.call(this, data, ...rest);
  };
  process.on("exit", () => guards.checkAssertions());
};
