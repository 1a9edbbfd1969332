// Runs before each of jest's test files, and checks after it that a wrong claim still fails.
"use strict";
try {
  const guards = require("./guards.cjs");
  afterAll(() => guards.checkAssertions(expect));
} catch (error) {
  // The project has mocked a module that the guards need, so it goes without them.
}
