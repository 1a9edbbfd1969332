// Runs as each Node starts, and attaches a probe if the program is a test runner.
"use strict";
const fs = require("fs");
const recording = require("./recording.cjs");

const RUNS_NO_TESTS = ["--version", "--help", "--listTests", "--showConfig"];
const PROGRAMS = [
  [/\/(jest|jest-cli)\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/, "in_jest"],
  [/\/vitest\/vitest\.mjs$/, "in_vitest"],
  [/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli(\/cli\.js|\/index\.js)?)$/, "in_mocha"],
  [/\/ava\/(entrypoints\/)?cli\.m?js$|\/tape\/bin\/tape$|\/tap\/(bin|dist\/esm)\/run\.m?js$/, "in_tap"],
];

function program() {
  try {
    return require.resolve(process.argv[1]);
  } catch (error) {
    return "";
  }
}

function probeFor(main) {
  for (const [pattern, probe] of PROGRAMS) {
    if (pattern.test(main)) return probe;
  }
  if (process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT) return null;
  if (!recording.inWorkspace(main)) return null;
  if (process.env.NODE_TEST_CONTEXT) return "in_node_test";
  const source = fs.readFileSync(main, "utf8");
  if (/(from |require\()["']node:test["']/.test(source) && !/\brun\(/.test(source)) return "in_node_test";
  return /(from |require\()["'](tape|tap)["']/.test(source) ? "in_tap" : null;
}

require("./guards.cjs").watchReading();
const runsTests = !process.argv.some((argument) => RUNS_NO_TESTS.includes(argument));
if (runsTests && !recording.isNested() && require("worker_threads").isMainThread) {
  const main = program();
  const probe = probeFor(main);
  if (probe) require(`./${probe}.cjs`).attach(main);
}
