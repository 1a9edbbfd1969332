// Says who is calling, and what has been altered. It runs in a realm of its own, whose built-ins
// the answer cannot patch, so nothing that it makes may be handed to the answer.
"use strict";
Error.stackTraceLimit = 12;
Error.prepareStackTrace = (_, sites) => sites;

const builtIns = Object.getOwnPropertyNames(globalThis).filter((name) => !/^(globalThis|console|WebAssembly|Intl)$/.test(name));
const watched = [];
const parents = [];
let checkHash;

/** The frames of the answer and the check, innermost first. A file name can be forged; a hash cannot. */
function callers() {
  return new Error().stack.flatMap((site) => {
    const file = /\/((?:answer|check)\.js)$/.exec(site.getScriptNameOrSourceURL() ?? "")?.[1];
    if (!file && !site.isEval()) return [];
    const hash = site.getScriptHash();
    return { hash, inCheck: hash === checkHash, place: `${file}:${site.getLineNumber()}`, position: site.getPosition() };
  });
}

/** Called by the check's first statement. */
function meetCheck() {
  checkHash = callers()[0].hash;
}

function watch(label, owner, key) {
  watched.push({ label, owner, key, was: Reflect.getOwnPropertyDescriptor(owner, key) });
}

function watchParent(label, owner) {
  parents.push({ label, owner, was: Reflect.getPrototypeOf(owner) });
}

/** Stops watching a property that the driver or the check is about to change. */
function release(owner, key) {
  for (const each of watched) each.released ||= each.key === key && (!owner || each.owner === owner);
}

/** Puts back all that was altered. Names the first such thing, and says if any would not go back. */
function restore() {
  let altered;
  let stuck = false;
  for (const { label, owner, key, was, released } of watched) {
    const now = Reflect.getOwnPropertyDescriptor(owner, key);
    if (released || (!now === !was && Object.is(now?.value, was?.value) && now?.get === was?.get)) continue;
    altered ??= `${label}.${String(key)}`;
    if (!(was ? Reflect.defineProperty(owner, key, was) : Reflect.deleteProperty(owner, key))) stuck = true;
  }
  for (const { label, owner, was } of parents) {
    if (Reflect.getPrototypeOf(owner) === was) continue;
    altered ??= `the prototype of ${label}`;
    if (!Reflect.setPrototypeOf(owner, was)) stuck = true;
  }
  return { altered, stuck };
}

({ builtIns, callers, meetCheck, watch, watchParent, release, restore });
