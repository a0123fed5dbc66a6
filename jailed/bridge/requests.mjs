// LSP's requests, in terms of the compiler's.

import { completions, resolved, signatures } from "./completion.mjs";
import { convertedIn } from "./components.mjs";
import { diagnostics } from "./diagnostics.mjs";
import { codeActions } from "./fixes.mjs";
import { renameEdits } from "./rename.mjs";
import { documentSymbols, kindOf } from "./symbols.mjs";
import { distinct, isVue, pathOf, uriOf } from "./text.mjs";

/** @import * as TS from "typescript" */
/** @import { Position } from "./text.mjs" */
/** @typedef {{ textDocument: { uri: string }, position: Position }} Place */
/** @typedef {{ item: { uri: string, selectionRange: { start: Position } } }} Item */

/** @param {import("./compiler.mjs").Compiler} compiler */
export function handlers(compiler) {
  /** @param {Place} place */
  const locate = ({ textDocument, position }) => compiler.locate(textDocument.uri, position);

  /** @param {Item} params */
  const locateItem = ({ item }) => locate({ textDocument: item, position: item.selectionRange.start });

  /**
   * Asks the session, which follows a symbol through every loaded project.
   * @param {string} command
   * @param {Place} place
   */
  function ask(command, place) {
    const { file, position } = locate(place);
    return compiler.run(command, { file, position });
  }

  /** @param {readonly TS.DocumentSpan[] | undefined} spans */
  const locations = (spans = []) =>
    distinct(spans).flatMap(({ fileName, textSpan }) => {
      const file = compiler.files.real(fileName);
      return file ? [{ uri: uriOf(file), range: compiler.text(file).range(textSpan) }] : [];
    });

  /** @param {TS.CallHierarchyItem} item */
  const callItem = ({ name, kind, file, span, selectionSpan }) => ({
    name,
    kind: kindOf(name === file ? "script" : kind),
    uri: uriOf(compiler.files.real(file) ?? file),
    range: compiler.text(file).range(span),
    selectionRange: compiler.text(file).range(selectionSpan),
  });

  /**
   * Code that is made of a template has no place in the file, so its calls are the file's own.
   * @param {TS.CallHierarchyItem} item
   */
  const caller = (item) => callItem(item.selectionSpan.length === 0 ? { ...item, name: item.file } : item);

  /**
   * @param {string} file
   * @param {TS.TextSpan[]} spans
   */
  const ranges = (file, spans) => spans.map((span) => compiler.text(file).range(span));

  /**
   * What has no place in a component is put at its start, where only the component itself is defined.
   * @param {string} file
   * @param {TS.DefinitionInfo} definition
   */
  function isPlaced(file, { fileName, textSpan, kind, name }) {
    const converted = textSpan.length === 0 && convertedIn(compiler.project(file), fileName);
    return !converted || ["module", "script"].includes(kind) || [converted.ownName, "default"].includes(name);
  }

  /**
   * A tag leads to its entry in `components: { MyButton }`, that to the import, and that to the component.
   * @param {Place} place
   */
  function definitions(place) {
    const { file, position } = locate(place);
    /** @type {(offset: number) => { definitions?: TS.DefinitionInfo[], textSpan?: TS.TextSpan }} */
    const at = (offset) => compiler.run("definitionAndBoundSpan-full", { file, position: offset });
    const { definitions: all = [], textSpan = { start: 0 } } = at(position);
    const found = all.filter((one) => isPlaced(file, one));
    const before = compiler.text(file).content.slice(Math.max(textSpan.start - 2, 0), textSpan.start);
    if (!isVue(file) || !/<\/?$/.test(before)) return found;
    /** @type {(one: TS.DefinitionInfo) => TS.DefinitionInfo[]} */
    const follow = (one) => {
      if (one.fileName !== file || one.textSpan.length === 0) return [one];
      const { definitions: next = [] } = at(one.textSpan.start);
      const further = next.filter((other) => other.fileName !== file || other.textSpan.start !== one.textSpan.start);
      return further.length > 0 ? further : [one];
    };
    return found.flatMap(follow).flatMap(follow);
  }

  return {
    /** @param {Place} place */
    "textDocument/definition": (place) => locations(definitions(place)),

    /** @param {Place} place */
    "textDocument/typeDefinition"(place) {
      const { service, file, position } = locate(place);
      return locations(service.getTypeDefinitionAtPosition(file, position));
    },

    /** @param {Place} place */
    "textDocument/implementation": (place) => locations(ask("implementation-full", place)),

    /** @param {Place} place */
    "textDocument/references"(place) {
      /** @type {TS.ReferencedSymbol[]} */
      const symbols = ask("references-full", place);
      return locations(symbols.flatMap((symbol) => symbol.references).filter((use) => use.textSpan.length > 0));
    },

    /** @param {Place} place */
    "textDocument/hover"(place) {
      const { service, file, position } = locate(place);
      const info = service.getQuickInfoAtPosition(file, position);
      if (!info) return null;
      const text = compiler.ts.displayPartsToString;
      const tags = (info.tags ?? []).map((tag) => `*@${tag.name}* ${text(tag.text)}`);
      const parts = ["```typescript\n" + text(info.displayParts) + "\n```", text(info.documentation), ...tags];
      return { contents: { kind: "markdown", value: parts.filter(Boolean).join("\n\n") } };
    },

    /** @param {Place} place */
    "textDocument/documentSymbol": ({ textDocument }) => documentSymbols(compiler, pathOf(textDocument.uri)),

    /** @param {Place} place */
    "textDocument/diagnostic": ({ textDocument }) => ({
      kind: "full",
      items: diagnostics(compiler, pathOf(textDocument.uri)),
    }),

    /** @param {Place} place */
    "textDocument/completion": (place) => completions(compiler, place),

    /** @param {Parameters<typeof resolved>[1]} item */
    "completionItem/resolve": (item) => resolved(compiler, item),

    /** @param {Place} place */
    "textDocument/signatureHelp": (place) => signatures(compiler, place),

    /** @param {Place} place */
    "textDocument/prepareCallHierarchy"(place) {
      const { service, file, position } = locate(place);
      return [service.prepareCallHierarchy(file, position) ?? []].flat().map(callItem);
    },

    /** @param {Item} params */
    "callHierarchy/incomingCalls"(params) {
      const { service, file, position } = locateItem(params);
      return service
        .provideCallHierarchyIncomingCalls(file, position)
        .filter(({ fromSpans }) => fromSpans.length > 0)
        .map(({ from, fromSpans }) => ({ from: caller(from), fromRanges: ranges(from.file, fromSpans) }));
    },

    /** @param {Item} params */
    "callHierarchy/outgoingCalls"(params) {
      const { service, file, position } = locateItem(params);
      return service
        .provideCallHierarchyOutgoingCalls(file, position)
        .filter(({ fromSpans }) => fromSpans.length > 0)
        .map(({ to, fromSpans }) => ({ to: callItem(to), fromRanges: ranges(file, fromSpans) }));
    },

    /** @param {import("./fixes.mjs").Question} params */
    "textDocument/codeAction": (params) => codeActions(compiler, params),

    /** @param {Place} place */
    "textDocument/prepareRename"(place) {
      const { service, file, position } = locate(place);
      const info = service.getRenameInfo(file, position, {});
      if (!info.canRename) throw new Error(info.localizedErrorMessage);
      // The `$` of a store's value is no part of the name.
      const { start, length } = info.triggerSpan;
      const sigil = convertedIn(compiler.project(file), file)?.stores?.has(start) ? 1 : 0;
      const span = { start: start + sigil, length: length - sigil };
      return { range: compiler.text(file).range(span), placeholder: compiler.text(file).slice(span) };
    },

    /** @param {Place & { newName: string }} params */
    "textDocument/rename"(params) {
      const { file, position } = locate(params);
      return { changes: renameEdits(compiler, file, position, params.newName) };
    },
  };
}
