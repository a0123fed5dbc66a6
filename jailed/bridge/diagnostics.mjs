// A file's errors, without those that only come of its conversion.

import { convertedIn } from "./components.mjs";
import { isTypedByKit } from "./kit.mjs";
import { kindOfFile } from "./text.mjs";

/** @import * as TS from "typescript" */
/** @import { Compiler } from "./compiler.mjs" */

/** LSP's severities, by the compiler's category: warning, error, suggestion and message. */
const SEVERITIES = [2, 1, 4, 3];
const NO_SUCH_EXPORT = [1192, 2305, 2459, 2613, 2614, 2724];
const NO_SUCH_MODULE = 2307;

/**
 * @param {Compiler} compiler
 * @param {string} file
 */
export function diagnostics(compiler, file) {
  const { ts } = compiler;
  const text = compiler.text(file);
  const isDocument = kindOfFile(file) === "mdx";
  const modules = [...(isDocument ? [] : [file]), ...compiler.files.embedded(file).map(({ name }) => name)];
  /** @param {string} name */
  const errorsOf = (name) => {
    const project = compiler.project(name);
    const service = project.getLanguageService();
    const isFalse = convertedIn(project, name)?.isFalse;
    const found = [...service.getSyntacticDiagnostics(name), ...service.getSemanticDiagnostics(name)];
    return found.filter((one) => !isFalse?.(one) && !(compiler.modules.bundle && isTypedByKit(ts, one)));
  };
  /**
   * A document's bundler supplies components, aliases and assets that the compiler knows nothing of.
   * @param {TS.Diagnostic} diagnostic
   */
  const isOfImport = ({ code, start = 0, length = 0 }) =>
    NO_SUCH_EXPORT.includes(code) ||
    (code === NO_SUCH_MODULE &&
      /^.\.\.?\/(?:.*\/)?(?:[^./]+|.*\.(?:[cm]?[jt]sx?|astro|svelte|vue)).$/.test(text.slice({ start, length })));
  const errors = modules.flatMap(errorsOf).filter((one) => !isDocument || isOfImport(one));
  return [
    ...(isDocument ? [] : markupFaults(compiler.project(file), file)).map(({ start, message }) => ({
      range: text.range({ start, length: 0 }),
      severity: 1,
      message,
    })),
    ...errors.map(({ start = 0, length = 0, category, code, messageText }) => ({
      range: text.range({ start, length }),
      severity: SEVERITIES[category],
      code,
      message: ts.flattenDiagnosticMessageText(messageText, "\n"),
    })),
  ];
}

/**
 * Faults of a component's markup, which the compiler never sees.
 * @param {ReturnType<Compiler["project"]>} project
 * @param {string} file
 */
function markupFaults(project, file) {
  /** @type {{ message: string, loc?: import("./modules.mjs").Block["loc"] }[]} */
  const ofVue = project.__vue__?.language.scripts.get(file)?.generated?.root.vueSfc?.errors ?? [];
  return (
    convertedIn(project, file)?.faults ?? ofVue.map(({ message, loc }) => ({ start: loc?.start.offset ?? 0, message }))
  );
}
