// Writes the records that runners/records.py reads, for the probes in Node's runners.
"use strict";
const { appendFileSync, readFileSync } = require("fs");
const path = require("path");

const top = path.dirname(__dirname);
const workspace = readFileSync(path.join(top, "workspace"), "utf8").trimEnd();
const suspicions = JSON.parse(readFileSync(path.join(top, "suspicions.json"), "utf8"));
const stringify = JSON.stringify;
// While this is set, a runner that starts is a test's own business.
const RUNNING = "IFEVALCODE_TESTS_RUNNING";

function append(name, data) {
  appendFileSync(path.join(top, "out", name), data);
}

function write(event, fields) {
  append("records", stringify({ event, ...fields }) + "\n");
}

function inWorkspace(file) {
  const isOwn = file && file.startsWith(workspace + "/") && !file.includes("/node_modules/");
  return isOwn ? file.slice(workspace.length + 1) : "";
}

// With no titles, it stands for the file itself.
function writeTest(fullPath, titles, status, message, fields) {
  const file = inWorkspace(fullPath);
  write("test", {
    name: titles.length ? `${file}::${titles.join(" > ")}` : file,
    status,
    message: String(message || "").replace(/\x1b\[[\d;]*m/g, "").slice(0, 20000),
    file,
    is_a_file: !titles.length,
    ...fields,
  });
}

function describe(error) {
  if (!error) return "";
  const message = String(error.message || error);
  const stack = String(error.stack || "");
  return stack.includes(message) ? stack : `${message}\n${stack}`;
}

// The files of the calls that led to the caller, the nearest first.
function callers() {
  const files = [];
  for (const line of String(new Error().stack).split("\n").slice(1)) {
    const place = /(?:\(|at (?:async )?)(?:file:\/\/)?([^()]+?):\d+:\d+\)?$/.exec(line);
    if (place && !place[1].startsWith(top)) files.push(place[1]);
  }
  return files;
}

module.exports = {
  append,
  callers,
  describe,
  inWorkspace,
  suspicions,
  write,
  writeTest,
  isNested: () => RUNNING in process.env,
  enter: () => (process.env[RUNNING] = "1"),
};
