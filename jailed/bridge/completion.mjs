// What an editor asks for while its user types.

/** @import * as TS from "typescript" */
/** @import { Compiler } from "./compiler.mjs" */
/** @import { Position } from "./text.mjs" */
/** @typedef {{ textDocument: { uri: string }, position: Position, context?: { triggerCharacter?: string } }} Place */
/** @typedef {{ position: Position, name: string, source?: string, entry?: TS.CompletionEntryData }} Ticket */

/** LSP's numbers for the compiler's kinds. Any other is a variable. */
const KINDS = new Map([
  ["method", 2],
  ["function", 3],
  ["local function", 3],
  ["constructor", 4],
  ["property", 5],
  ["getter", 5],
  ["setter", 5],
  ["JSX attribute", 5],
  ["class", 7],
  ["type", 7],
  ["interface", 8],
  ["module", 9],
  ["external module name", 9],
  ["enum", 13],
  ["keyword", 14],
  ["script", 17],
  ["directory", 19],
  ["enum member", 20],
  ["string", 21],
  ["type parameter", 25],
]);
const VARIABLE = 6;
const PREFERENCES = { includeCompletionsWithInsertText: true };
/** The names that the code made of a component declares for itself. */
const MADE_UP = /^(?:__VLS_|__sveltets_|\$\$(?:_|render|action_|ComponentProps)|ASTRO__)|__AstroComponent_$/;
export const TRIGGERS = [".", '"', "'", "`", "/", "@", "<", "#"];

/**
 * @param {Compiler} compiler
 * @param {Place} place
 */
export function completions(compiler, { textDocument, position: at, context }) {
  const { file, position, service } = compiler.locate(textDocument.uri, at);
  const triggerCharacter = /** @type {TS.CompletionsTriggerCharacter | undefined} */ (
    TRIGGERS.find((one) => one === context?.triggerCharacter)
  );
  const found = service.getCompletionsAtPosition(file, position, { ...PREFERENCES, triggerCharacter });
  const entries = (found?.entries ?? []).filter(({ name }) => !MADE_UP.test(name));
  const items = entries.map(({ name, kind, sortText, insertText, filterText, replacementSpan, source, data }) => ({
    label: name,
    kind: KINDS.get(kind) ?? VARIABLE,
    sortText,
    filterText: filterText ?? (replacementSpan && insertText),
    ...(replacementSpan
      ? { textEdit: { range: compiler.text(file).range(replacementSpan), newText: insertText ?? name } }
      : { insertText }),
    data: { position: at, name, source, entry: data },
  }));
  return { isIncomplete: found?.isIncomplete ?? false, items };
}

/**
 * Adds an item's type and documentation.
 * @param {Compiler} compiler
 * @param {Pick<Place, "textDocument"> & { data?: Ticket }} item
 */
export function resolved(compiler, { textDocument, ...item }) {
  if (!item.data) return item;
  const { position: at, name, source, entry } = item.data;
  const { file, position, service } = compiler.locate(textDocument.uri, at);
  const { ts } = compiler;
  const format = ts.getDefaultFormatCodeSettings("\n");
  const details = service.getCompletionEntryDetails(file, position, name, format, source, PREFERENCES, entry);
  if (!details) return item;
  return {
    ...item,
    detail: ts.displayPartsToString(details.displayParts),
    documentation: { kind: "markdown", value: ts.displayPartsToString(details.documentation) },
  };
}

/**
 * @param {Compiler} compiler
 * @param {Place} place
 */
export function signatures(compiler, { textDocument, position: at }) {
  const { file, position, service } = compiler.locate(textDocument.uri, at);
  const help = service.getSignatureHelpItems(file, position, undefined);
  if (!help) return null;
  const text = compiler.ts.displayPartsToString;
  /** @param {TS.SignatureHelpItem} item */
  const signature = ({ prefixDisplayParts, parameters, separatorDisplayParts, suffixDisplayParts, documentation }) => {
    const labels = parameters.map((parameter) => text(parameter.displayParts));
    return {
      label: text(prefixDisplayParts) + labels.join(text(separatorDisplayParts)) + text(suffixDisplayParts),
      documentation: text(documentation),
      parameters: parameters.map((one, index) => ({ label: labels[index], documentation: text(one.documentation) })),
    };
  };
  const all = help.items.map(signature);
  if (MADE_UP.test(all[0]?.label ?? "")) return null;
  return { signatures: all, activeSignature: help.selectedItemIndex, activeParameter: help.argumentIndex };
}
