// Loads the compiler and the bundled packages, and keeps Node's loader closed in between. A project can
// name modules in several places, and whichever asks, none is loaded.

import Module, { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";

/**
 * @typedef {object} Vue
 * @property {(ts: Modules["ts"], info: import("typescript").server.PluginCreateInfo) => Languages} languages
 * @property {(text: string) => { descriptor: Record<"script" | "scriptSetup", Block | null> }} parse
 * @property {(name: string) => string} camelize
 * @property {(name: string) => string} hyphenate
 *
 * @typedef {{ languagePlugins: object[], setup: (language: any) => void }} Languages
 * @typedef {{ lang?: string, loc: Record<"start" | "end", { offset: number }> }} Block
 *
 * @typedef {object} Bundle
 * @property {string} dir Its `node_modules`.
 * @property {(name: string) => any} require Loads a package when it is first needed.
 * @property {(languages: Vue["languages"]) => import("typescript").server.PluginModuleFactory} createPlugin
 * @property {Vue} vue
 *
 * @typedef {object} Modules
 * @property {typeof import("typescript")} ts
 * @property {Bundle | undefined} bundle
 * @property {Map<string, Set<string>>} refused The modules that were asked for, by the asker's directory.
 */

const OLDEST_TYPESCRIPT = 5;
const require = createRequire(import.meta.url);

/**
 * @param {string | undefined} compiler
 * @param {string | undefined} packages
 * @returns {Modules}
 */
export function load(compiler, packages) {
  if (!compiler) throw new Error("no compiler was named");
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

  const { refused, whileOpen } = closeLoader(compiler);
  if (!packages) return { ts, bundle: undefined, refused };
  const fromBundle = createRequire(join(packages, "any.js"));
  /** @type {Map<string, unknown>} */
  const loaded = new Map();
  /** @type {Bundle["require"]} */
  const bundled = (name) => {
    if (!loaded.has(name))
      loaded.set(
        name,
        whileOpen(() => fromBundle(name)),
      );
    return loaded.get(name);
  };
  return { ts, bundle: { dir: packages.replaceAll("\\", "/"), require: bundled, ...loadVue(bundled) }, refused };
}

/**
 * A project takes only one plugin that is made with Volar. So Vue's is taken as it is before Volar wraps it,
 * and the other languages can join it.
 * @param {Bundle["require"]} bundled
 */
function loadVue(bundled) {
  const volar = bundled("@volar/typescript/lib/quickstart/createLanguageServicePlugin.js");
  const createPlugin = volar.createLanguageServicePlugin;
  volar.createLanguageServicePlugin = (/** @type {Vue["languages"]} */ languages) => languages;
  const [languages, core, shared] = ["typescript-plugin", "language-core", "shared"].map((name) =>
    bundled(`@vue/${name}`),
  );
  return {
    createPlugin,
    vue: { languages, parse: core.parse, camelize: shared.camelize, hyphenate: shared.hyphenate },
  };
}

/** @param {string} compiler What a bundled package gets for `typescript`, so that no second one is loaded. */
function closeLoader(compiler) {
  /** @typedef {(name: string, parent: unknown, isMain: boolean, options?: { paths?: string[] }) => string} Resolve */
  /** @type {Modules["refused"]} */
  const refused = new Map();
  /** @type {Resolve} */
  const usual = Reflect.get(Module, "_resolveFilename");
  let isOpen = false;
  /** @type {Resolve} */
  const resolve = (name, parent, isMain, options) => {
    if (isBuiltin(name)) return name;
    if (isOpen) return usual.call(Module, name === "typescript" ? compiler : name, parent, isMain, options);
    for (const dir of options?.paths ?? []) refused.set(dir, (refused.get(dir) ?? new Set()).add(name));
    throw new Error(`glovebox does not load ${name}`);
  };
  // Both `require` and `require.resolve` go through it. The documented hooks need Node 22.15.
  Object.assign(Module, { _resolveFilename: resolve });
  /** @param {() => unknown} work It is given nothing of a project's. */
  const whileOpen = (work) => {
    isOpen = true;
    try {
      return work();
    } finally {
      isOpen = false;
    }
  };
  return { refused, whileOpen };
}
