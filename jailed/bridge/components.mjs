// One plugin for tsserver that serves Vue, Svelte and Astro. Volar maps each answer back from the code that
// is made of a component. A framework's compiler is loaded when the first of its components is read.

import { dirname } from "node:path";

import { fromAstro } from "./astro.mjs";
import { fromSvelte } from "./svelte.mjs";
import { kindOfFile } from "./text.mjs";

/** @import * as TS from "typescript" */
/** @import { Bundle, Modules } from "./modules.mjs" */

/**
 * @typedef {object} Mapping
 * @property {number[]} sourceOffsets
 * @property {number[]} generatedOffsets
 * @property {number[]} lengths
 * @property {number[]} [generatedLengths]
 * @property {object} data The requests that may follow it.
 *
 * @typedef {object} Converted
 * @property {string} code
 * @property {TS.ScriptKind} scriptKind
 * @property {Mapping[]} mappings
 * @property {Mapping[]} [linkedCodeMappings] Pairs of names in the code that are one symbol.
 * @property {{ start: number, message: string }[]} faults What keeps the component from compiling.
 * @property {string} [ownName] What the code calls the component.
 * @property {Set<number>} [stores] Where a store's value is read, as `$count`.
 * @property {() => Map<number, "braces" | "directive">} [shorthands] Where `{a}` or `bind:a` names two things.
 * @property {(diagnostic: TS.Diagnostic) => boolean} [isFalse] Whether only the conversion causes an error.
 *
 * @typedef {object} Surroundings
 * @property {Modules["ts"]} ts
 * @property {Bundle} bundle
 * @property {(file: string, name: string) => { dir: string, version: string } | undefined} installed
 * @property {(file: string, text: string, original?: string) => string} supply Makes a file exist.
 *
 * @typedef {Map<string, Set<"key" | "value">>} Sides What a rename means at each place in a component.
 */

const CONVERTERS = { svelte: fromSvelte, astro: fromAstro };
export const EXTENSIONS = ["vue", ...Object.keys(CONVERTERS)];

/**
 * @param {Surroundings} around
 * @param {Sides} sides
 */
export function componentsPlugin(around, sides) {
  const { ts, bundle } = around;
  const plugin = {
    /** @param {string} file */
    getLanguageId: (file) => Object.keys(CONVERTERS).find((kind) => kind === kindOfFile(file)),
    /** @type {(file: string, kind: string, snapshot: TS.IScriptSnapshot) => object | undefined} */
    createVirtualCode(file, kind, snapshot) {
      if (kind !== "svelte" && kind !== "astro") return undefined;
      const converted = CONVERTERS[kind](around, file, snapshot.getText(0, snapshot.getLength()));
      return { ...converted, id: "root", languageId: kind, snapshot: ts.ScriptSnapshot.fromString(converted.code) };
    },
    typescript: {
      extraFileExtensions: Object.keys(CONVERTERS).map((extension) => ({ extension })),
      // With another extension, an import of it would need `allowJs` or `jsx`.
      /** @param {Converted} code */
      getServiceScript: (code) => ({ code, extension: ".ts", scriptKind: code.scriptKind }),
    },
  };
  return bundle.createPlugin((_, info) => {
    keepOutputApart(info.languageServiceHost);
    info.languageService = notingSides(info, sides);
    const vue = bundle.vue.languages(ts, info);
    return { ...vue, languagePlugins: [plugin, ...vue.languagePlugins] };
  });
}

/**
 * @param {TS.server.Project & { __vue__?: any }} project
 * @param {string} file
 * @returns {Converted | undefined}
 */
export function convertedIn(project, file) {
  if (!Object.hasOwn(CONVERTERS, kindOfFile(file) ?? "")) return undefined;
  return project.__vue__?.language.scripts.get(file)?.generated?.root;
}

/**
 * The compiler takes a referenced project's component for its own output, and follows that in a circle, unless
 * the output has a directory of its own.
 * @param {TS.LanguageServiceHost} host
 */
function keepOutputApart(host) {
  /** @type {any} */
  const parse = Reflect.get(host, "getParsedCommandLine")?.bind(host);
  /** @type {WeakMap<TS.ParsedCommandLine, TS.CompilerOptions>} */
  const known = new WeakMap();
  /** @param {string} file */
  function getParsedCommandLine(file) {
    /** @type {TS.ParsedCommandLine | undefined} */
    const parsed = parse(file);
    if (!parsed || parsed.options.outDir || parsed.options.declarationDir || !parsed.fileNames.some(kindOfFile)) {
      return parsed;
    }
    const options = known.get(parsed) ?? Object.defineProperties({}, Object.getOwnPropertyDescriptors(parsed.options));
    known.set(parsed, Object.assign(options, { declarationDir: `${dirname(file)}/.glovebox-output` }));
    return { ...parsed, options };
  }
  if (parse) Object.assign(host, { getParsedCommandLine });
}

/**
 * Volar keeps one location for each place, though a rename may reach both the key and the value of a shorthand.
 * @param {TS.server.PluginCreateInfo & { project: { __vue__?: any } }} info
 * @param {Sides} sides
 * @returns {TS.LanguageService}
 */
function notingSides({ languageService, project }, sides) {
  /** @param {TS.RenameLocation} location */
  function note({ fileName, textSpan, suffixText }) {
    const converted = convertedIn(project, fileName);
    if (!converted) return;
    const { language } = project.__vue__;
    const script = language.scripts.get(fileName);
    const start = textSpan.start - script.snapshot.getLength();
    const after = converted.code.slice(start + textSpan.length, start + textSpan.length + 2);
    const side = suffixText || /^(?:\??:|=\{)/.test(after) ? "key" : "value";
    for (const [offset] of language.maps.get(converted, script).toSourceLocation(start)) {
      const place = `${offset} ${fileName}`;
      sides.set(place, (sides.get(place) ?? new Set()).add(side));
    }
  }
  /** @param {Parameters<TS.LanguageService["findRenameLocations"]>} args */
  const findRenameLocations = (...args) => {
    const locations = languageService.findRenameLocations(...args);
    locations?.forEach(note);
    return locations;
  };
  return new Proxy(languageService, {
    get: (target, name) => (name === "findRenameLocations" ? findRenameLocations : Reflect.get(target, name)),
  });
}

/**
 * Finds the package that a file would import, by its real path. Its manifest is read as data, and once.
 * @param {Modules["ts"]} ts
 * @returns {Surroundings["installed"]}
 */
export function installedPackages(ts) {
  /** @type {Map<string, ReturnType<Surroundings["installed"]>>} */
  const known = new Map();
  /** @param {string} manifest */
  function read(manifest) {
    if (!ts.sys.fileExists(manifest)) return undefined;
    const real = (ts.sys.realpath?.(manifest) ?? manifest).replaceAll("\\", "/");
    return { dir: dirname(real), version: String(ts.readConfigFile(real, ts.sys.readFile).config?.version) };
  }
  return (file, name) => {
    for (let dir = dirname(file); ; dir = dirname(dir)) {
      const manifest = `${dir}/node_modules/${name}/package.json`;
      if (!known.has(manifest)) known.set(manifest, read(manifest));
      if (known.get(manifest) || dirname(dir) === dir) return known.get(manifest);
    }
  };
}
