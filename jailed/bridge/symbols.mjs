// A file's outline. It takes no project, and the plugin gives none for a component.

import { frontmatterOf, only, scriptsOf } from "./scripts.mjs";
import { kindOfFile } from "./text.mjs";

/** @import * as TS from "typescript" */

/** LSP's numbers for the compiler's kinds. Any other is a variable. */
const KINDS = new Map([
  ["script", 1],
  ["module", 3],
  ["class", 5],
  ["local class", 5],
  ["type", 5],
  ["method", 6],
  ["property", 7],
  ["getter", 7],
  ["setter", 7],
  ["accessor", 7],
  ["constructor", 9],
  ["enum", 10],
  ["interface", 11],
  ["function", 12],
  ["local function", 12],
  ["enum member", 22],
]);
const VARIABLE = 13;

/** @param {string} kind */
export const kindOf = (kind) => KINDS.get(kind) ?? VARIABLE;

/**
 * @param {import("./compiler.mjs").Compiler} compiler
 * @param {string} file
 */
export function documentSymbols(compiler, file) {
  const { ts } = compiler;
  const text = compiler.text(file);
  const script = codeOf(compiler, file, text.content);
  /** @type {TS.LanguageServiceHost} */
  const host = {
    getCompilationSettings: () => ({ allowJs: true }),
    getScriptFileNames: () => [script.name],
    getScriptVersion: () => "",
    getScriptSnapshot: () => ts.ScriptSnapshot.fromString(script.code),
    getCurrentDirectory: () => "/",
    getDefaultLibFileName: () => "",
    readFile: () => undefined,
    fileExists: () => false,
  };
  const service = ts.createLanguageService(host, undefined, ts.LanguageServiceMode.Syntactic);
  /** @type {(item: TS.NavigationTree) => object[]} */
  const childrenOf = ({ childItems = [] }) =>
    childItems
      .filter((item) => item.kind !== ts.ScriptElementKind.alias)
      .map((item) => ({
        name: item.text,
        kind: kindOf(item.kind),
        range: text.range(item.spans[0]),
        selectionRange: text.range(item.nameSpan ?? item.spans[0]),
        children: childrenOf(item),
      }));
  return childrenOf(service.getNavigationTree(script.name));
}

/**
 * A component's scripts at their own offsets, with blanks for the rest.
 * @param {import("./compiler.mjs").Compiler} compiler
 * @param {string} file
 * @param {string} content
 */
function codeOf(compiler, file, content) {
  const [vue, kind] = [compiler.modules.bundle?.vue, kindOfFile(file)];
  if (!vue || !kind) return { name: file, code: content };
  if (kind === "mdx") return { name: "document.tsx", code: compiler.files.embedded(file)[0].code() };
  if (kind !== "vue") {
    const frontmatter = kind === "astro" ? frontmatterOf(content) : undefined;
    const stretches = [...(frontmatter ? [frontmatter] : []), ...scriptsOf(content, frontmatter?.end)];
    return { name: "component.ts", code: only(content, stretches) };
  }
  const { script, scriptSetup } = vue.parse(content).descriptor;
  const blocks = [script, scriptSetup].filter((block) => block !== null && block !== undefined);
  const stretches = blocks.map(({ loc }) => ({ start: loc.start.offset, end: loc.end.offset }));
  const code = only(
    content,
    stretches.sort((a, b) => a.start - b.start),
  );
  return { name: blocks.some((block) => block.lang === "ts") ? "component.ts" : "component.tsx", code };
}
