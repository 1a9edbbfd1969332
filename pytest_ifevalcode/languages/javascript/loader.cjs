// Compiles the answer and the check from memory, each as a CommonJS or an ES module.
"use strict";
const vm = require("vm");
const { process } = globalThis;
const { getBuiltinModule } = process;
const { apply } = Reflect;
const { assign } = Object;
const { SourceTextModule, SyntheticModule } = vm;
const STRICT = /^(?:\s|\/\/.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*["']use strict["']/;
const SCOPE = "(__name, __value) => eval(__name)";

module.exports = ({ witness, guard, sources, entryNames, reserved, folder, kind, fail }) => {
  const ownRequire = Object.assign((id) => getBuiltinModule(id) ?? require(id), require);
  const compiled = {};
  let answerModule;

  function moduleOf(values) {
    const names = Object.keys(values);
    return new SyntheticModule(names, function () {
      for (const name of names) this.setExport(name, values[name]);
    });
  }

  /** The answer's exports, still live, but for the entry points, which are watched. */
  function answerForCheck() {
    const entries = {};
    for (const name of entryNames) {
      const value = answerModule.namespace[`answer$${name}`];
      if (typeof value === "function") entries[`answer$${name}`] = guard.watched(name, value);
    }
    const source = `export * from "answer"; export const { ${Object.keys(entries)} } = import.meta;`;
    return new SourceTextModule(source, { identifier: "entries", initializeImportMeta: (meta) => assign(meta, entries) });
  }

  async function link(id, { identifier }) {
    if (identifier === "entries") return answerModule;
    if (id === "./answer.js" && answerModule) return kind === "module" ? answerForCheck() : answerModule;
    const builtIn = getBuiltinModule(id);
    return moduleOf(builtIn ? { ...builtIn, default: builtIn } : await import(id));
  }

  /** Compiles a module, and returns a function that runs it and gives a lookup of its names. */
  function compile(name) {
    const file = `${folder}/${name}.js`;
    const source = sources[name].replace(/^#!/, "//");
    const module = { exports: {}, filename: file, parent: require.main };
    const locals = { module, exports: module.exports, require: ownRequire, __filename: file, __dirname: folder };
    const unparsed = name === "check" ? "broken" : "invalid";
    let scope;
    const enter = (lookup) => {
      if (name === "check" && !scope) witness.meetCheck();
      scope ??= lookup;
    };
    let run;
    try {
      if (kind !== "module") {
        compiled[name] = `${STRICT.test(source) ? '"use strict"; ' : ""}__enter(${SCOPE}); ${source}`;
        const body = vm.compileFunction(compiled[name], [...Object.keys(locals), "__enter"], {
          filename: file, importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
        });
        const values = [...Object.values(locals), enter];
        run = async () => void apply(body, module.exports, values);
      }
    } catch (error) {
      if (!/\b(import|export|await)\b/.test(source)) fail(error, unparsed);
    }
    if (!run) {
      let esModule;
      try {
        compiled[name] = `import.meta.enter(${SCOPE}); ${source}`;
        esModule = new SourceTextModule(compiled[name], {
          identifier: file,
          initializeImportMeta: (meta) => assign(meta, { enter, url: `file://${file}`, filename: file, dirname: folder, main: false }),
          importModuleDynamically: (id) => import(id),
        });
      } catch (error) {
        fail(error, kind === "module" ? "invalid" : unparsed);
      }
      if (name === "answer") answerModule = esModule;
      run = async () => {
        witness.release(globalThis, "require");
        Object.assign(globalThis, locals);
        witness.watch("globalThis", globalThis, "require");
        await esModule.link(link).catch((error) => fail(error, error instanceof SyntaxError ? "invalid" : undefined));
        await esModule.evaluate();
        return { exported: esModule.namespace };
      };
    }
    return async () => {
      const exported = (await run())?.exported ?? module.exports;
      return (wanted, value) => {
        try {
          return scope(wanted, value);
        } catch {
          return [exported, exported?.default].map((each) => (each?.name === wanted ? each : each?.[wanted])).find(Boolean);
        }
      };
    };
  }

  /** Lets the check see the answer's names. */
  function share(lookup) {
    for (const name of guard.words) {
      if (reserved.includes(name) && !entryNames.includes(name)) continue;
      const value = lookup(name);
      if (value === undefined || value === globalThis[name]) continue;
      let busy = false; // a name that is only exported would otherwise find this getter
      const get = () => {
        if (busy) throw new ReferenceError(name);
        busy = true;
        try {
          return guard.watched(name, lookup(name));
        } finally {
          busy = false;
        }
      };
      const set = (replacement) => {
        Object.defineProperty(globalThis, name, { value: replacement, writable: true });
        lookup(`${name} = __value`, guard.unwatched(replacement));
        // Unless the answer's is a constant, the two still share it.
        if (lookup(name) === guard.unwatched(replacement)) Object.defineProperty(globalThis, name, { get, set });
      };
      witness.release(globalThis, name);
      Reflect.defineProperty(globalThis, name, { get, set, configurable: true });
    }
  }

  return { compile, share, compiled };
};
