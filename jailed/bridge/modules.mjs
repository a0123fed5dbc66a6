// Loads the compiler and Vue's packages, and then closes Node's loader. A project can name modules in
// several places, and whichever asks, none is loaded.

import Module, { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";

/**
 * @typedef {object} Vue
 * @property {import("typescript").server.PluginModuleFactory} plugin
 * @property {(text: string) => { descriptor: Record<"script" | "scriptSetup", Block | null> }} parse
 * @property {(name: string) => string} camelize
 * @property {(name: string) => string} hyphenate
 *
 * @typedef {{ lang?: string, loc: Record<"start" | "end", { offset: number }> }} Block
 *
 * @typedef {object} Modules
 * @property {typeof import("typescript")} ts
 * @property {Vue | undefined} vue
 * @property {Map<string, Set<string>>} refused The modules that were asked for, by the asker's directory.
 */

const OLDEST_TYPESCRIPT = 5;

/**
 * @param {string | undefined} compiler
 * @param {string | undefined} vuePackages
 * @returns {Modules}
 */
export function load(compiler, vuePackages) {
  if (!compiler) throw new Error("no compiler was named");
  const require = createRequire(import.meta.url);
  /** @type {Modules["ts"]} */
  let ts = require(compiler);
  if (!(parseInt(ts.version) >= OLDEST_TYPESCRIPT)) {
    throw new Error(
      `the workspace has TypeScript ${ts.version}, and the oldest that works is ${OLDEST_TYPESCRIPT}.0. ` +
        "Upgrade it, or leave out --allow-workspace-typescript",
    );
  }
  // Before 5.3, the server is a library of its own.
  if (!ts.server?.Session) ts = require(join(compiler, "../tsserverlibrary.js"));

  /** @type {Vue | undefined} */
  let vue;
  if (vuePackages) {
    const [plugin, core, shared] = ["typescript-plugin", "language-core", "shared"].map((name) =>
      require(join(vuePackages, "@vue", name)),
    );
    vue = { plugin, parse: core.parse, camelize: shared.camelize, hyphenate: shared.hyphenate };
  }
  return { ts, vue, refused: closeLoader() };
}

function closeLoader() {
  /** @type {Modules["refused"]} */
  const refused = new Map();
  /** @type {(name: string, parent: unknown, isMain: boolean, options?: { paths?: string[] }) => string} */
  const resolve = (name, _parent, _isMain, options) => {
    if (isBuiltin(name)) return name;
    for (const dir of options?.paths ?? []) refused.set(dir, (refused.get(dir) ?? new Set()).add(name));
    throw new Error(`glovebox does not load ${name}`);
  };
  // Both `require` and `require.resolve` go through it. The documented hooks need Node 22.15.
  Object.assign(Module, { _resolveFilename: resolve });
  return refused;
}
