// Quick fixes, and the organizing of imports.

import { pathOf, uriOf } from "./text.mjs";

/** @import * as TS from "typescript" */
/** @import { Position } from "./text.mjs" */
/**
 * @typedef {object} Question
 * @property {{ uri: string }} textDocument
 * @property {{ start: Position, end: Position }} range
 * @property {{ diagnostics: { code?: number | string }[], only?: string[] }} context
 */

const ORGANIZE = "source.organizeImports";

/**
 * @param {import("./compiler.mjs").Compiler} compiler
 * @param {Question} question
 */
export function codeActions(compiler, { textDocument, range, context }) {
  const file = pathOf(textDocument.uri);
  const service = compiler.project(file).getLanguageService();
  const format = compiler.ts.getDefaultFormatCodeSettings("\n");
  /** @param {TS.FileTextChanges} change */
  const editsOf = ({ fileName, textChanges }) => [
    uriOf(fileName),
    textChanges.map(({ span, newText }) => ({ range: compiler.text(fileName).range(span), newText })),
  ];
  /** @type {(title: string, kind: string, changes: readonly TS.FileTextChanges[]) => object} */
  const action = (title, kind, changes) => ({ title, kind, edit: { changes: Object.fromEntries(changes.map(editsOf)) } });

  if (context.only?.includes(ORGANIZE)) {
    return [action("Organize Imports", ORGANIZE, service.organizeImports({ type: "file", fileName: file }, format, {}))];
  }
  const [start, end] = [range.start, range.end].map((position) => compiler.text(file).offset(position));
  const codes = context.diagnostics.map(({ code }) => Number(code)).filter(Number.isInteger);
  return service
    .getCodeFixesAtPosition(file, start, end, codes, format, {})
    .filter(({ changes, commands }) => !commands?.length && !changes.some((change) => change.isNewFile))
    .map(({ description, changes }) => action(description, "quickfix", changes));
}
