// Quick fixes, and the organizing of imports.

import { holderOf, kindOfFile, pathOf, uriOf } from "./text.mjs";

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
  // New code would be laid out for a module, and not for the document around it.
  if (kindOfFile(pathOf(textDocument.uri)) === "mdx") return [];
  const { file, service } = compiler.locate(textDocument.uri, range.start);
  const format = compiler.ts.getDefaultFormatCodeSettings("\n");
  /** @param {TS.FileTextChanges} change */
  const editsOf = (change) => [uriOf(change.fileName), textEdits(compiler, change)];
  /** @type {(title: string, kind: string, changes: readonly TS.FileTextChanges[]) => object} */
  const action = (title, kind, changes) => ({
    title,
    kind,
    edit: { changes: Object.fromEntries(changes.map(editsOf)) },
  });

  if (context.only?.includes(ORGANIZE)) {
    return [
      action("Organize Imports", ORGANIZE, service.organizeImports({ type: "file", fileName: file }, format, {})),
    ];
  }
  const [start, end] = [range.start, range.end].map((position) => compiler.text(file).offset(position));
  const codes = context.diagnostics.map(({ code }) => Number(code)).filter(Number.isInteger);
  return service
    .getCodeFixesAtPosition(file, start, end, codes, format, {})
    .filter(({ changes, commands }) => !commands?.length && !changes.some((change) => change.isNewFile))
    .map(({ description, changes }) => action(description, "quickfix", changes));
}

/**
 * What the compiler puts at the top of an embedded module goes where that starts in its file.
 * @param {import("./compiler.mjs").Compiler} compiler
 * @param {TS.FileTextChanges} change
 */
function textEdits(compiler, { fileName, textChanges }) {
  const top = compiler.files.embedded(holderOf(fileName)).find(({ name }) => name === fileName)?.start ?? 0;
  return textChanges.map(({ span: { start, length }, newText }) => ({
    range: compiler
      .text(fileName)
      .range({ start: Math.max(start, top), length: Math.max(length + Math.min(start - top, 0), 0) }),
    newText: start < top ? `\n${newText}` : newText,
  }));
}
