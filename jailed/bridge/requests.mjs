// LSP's requests, in terms of the compiler's.

import { codeActions } from "./fixes.mjs";
import { renameEdits } from "./rename.mjs";
import { documentSymbols, kindOf } from "./symbols.mjs";
import { distinct, isComponent, pathOf, uriOf } from "./text.mjs";

/** @import * as TS from "typescript" */
/** @import { Position } from "./text.mjs" */
/** @typedef {{ textDocument: { uri: string }, position: Position }} Place */
/** @typedef {{ item: { uri: string, selectionRange: { start: Position } } }} Item */

/** LSP's severities, by the compiler's category: warning, error, suggestion and message. */
const SEVERITIES = [2, 1, 4, 3];

/** @param {import("./compiler.mjs").Compiler} compiler */
export function handlers(compiler) {
  /** @param {Place} place */
  function locate({ textDocument, position }) {
    const file = pathOf(textDocument.uri);
    const service = compiler.project(file).getLanguageService();
    return { file, position: compiler.text(file).offset(position), service };
  }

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
    distinct(spans).map(({ fileName, textSpan }) => ({
      uri: uriOf(fileName),
      range: compiler.text(fileName).range(textSpan),
    }));

  /** @param {TS.CallHierarchyItem} item */
  const callItem = ({ name, kind, file, span, selectionSpan }) => ({
    name,
    kind: kindOf(name === file ? "script" : kind),
    uri: uriOf(file),
    range: compiler.text(file).range(span),
    selectionRange: compiler.text(file).range(selectionSpan),
  });

  /**
   * Code that Vue makes of a template has no place in the file, so its calls are the file's own.
   * @param {TS.CallHierarchyItem} item
   */
  const caller = (item) => callItem(item.selectionSpan.length === 0 ? { ...item, name: item.file } : item);

  /**
   * @param {string} file
   * @param {TS.TextSpan[]} spans
   */
  const ranges = (file, spans) => spans.map((span) => compiler.text(file).range(span));

  /**
   * Faults of a template's markup, which the compiler never sees.
   * @param {string} file
   */
  function markupFaults(file) {
    /** @type {{ message: string, loc?: import("./modules.mjs").Block["loc"] }[]} */
    const faults = compiler.project(file).__vue__?.language.scripts.get(file)?.generated?.root.vueSfc?.errors ?? [];
    return faults.map(({ message, loc }) => ({
      range: compiler.text(file).range({ start: loc?.start.offset ?? 0, length: 0 }),
      severity: 1,
      message,
    }));
  }

  /**
   * A tag leads to its entry in `components: { MyButton }`, that to the import, and that to the component.
   * @param {Place} place
   */
  function definitions(place) {
    const { file, position } = locate(place);
    /** @type {(offset: number) => { definitions?: TS.DefinitionInfo[], textSpan?: TS.TextSpan }} */
    const at = (offset) => compiler.run("definitionAndBoundSpan-full", { file, position: offset });
    const { definitions: found = [], textSpan = { start: 0 } } = at(position);
    const before = compiler.text(file).content.slice(Math.max(textSpan.start - 2, 0), textSpan.start);
    if (!isComponent(file) || !/<\/?$/.test(before)) return found;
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
    "textDocument/diagnostic"({ textDocument }) {
      const file = pathOf(textDocument.uri);
      const service = compiler.project(file).getLanguageService();
      const found = [...service.getSyntacticDiagnostics(file), ...service.getSemanticDiagnostics(file)];
      const items = found.map(({ start = 0, length = 0, category, code, messageText }) => ({
        range: compiler.text(file).range({ start, length }),
        severity: SEVERITIES[category],
        code,
        message: compiler.ts.flattenDiagnosticMessageText(messageText, "\n"),
      }));
      return { kind: "full", items: [...markupFaults(file), ...items] };
    },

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

    /** @param {Place & { newName: string }} params */
    "textDocument/rename"(params) {
      const { file, position } = locate(params);
      return { changes: renameEdits(compiler, file, position, params.newName) };
    },
  };
}
