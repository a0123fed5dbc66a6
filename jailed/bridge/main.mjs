// A language server for the generations of TypeScript that are written in JavaScript, which speak no
// LSP of their own. It runs tsserver's session in this process, since the jail allows no second one.
//
// Usage: node main.mjs --compiler=TYPESCRIPT_JS [--bundle=NODE_MODULES]
// The last --compiler counts.

import { Console } from "node:console";
import { parseArgs } from "node:util";

import { Compiler } from "./compiler.mjs";
import { TRIGGERS } from "./completion.mjs";
import { load } from "./modules.mjs";
import { handlers } from "./requests.mjs";
import { pathOf, uriOf } from "./text.mjs";
import { listen, send } from "./wire.mjs";

const METHOD_NOT_FOUND = -32601;
const REQUEST_FAILED = -32803;

// Standard output carries the protocol alone.
globalThis.console = new Console(process.stderr);

const { values } = parseArgs({ options: { compiler: { type: "string" }, bundle: { type: "string" } } });
const compiler = new Compiler(() => load(values.compiler, values.bundle));

/** @type {Record<string, (params: any) => unknown>} */
const methods = {
  ...handlers(compiler),
  initialize({ rootUri }) {
    compiler.root = pathOf(rootUri);
    return {
      capabilities: {
        textDocumentSync: 1,
        completionProvider: { triggerCharacters: TRIGGERS, resolveProvider: true },
        signatureHelpProvider: { triggerCharacters: ["(", ","] },
        renameProvider: { prepareProvider: true },
      },
    };
  },
  shutdown: () => null,
  exit: () => process.exit(0),
  "textDocument/didOpen": ({ textDocument: { uri, languageId, text } }) =>
    languageId === "json" ? compiler.derive(pathOf(uri), text) : compiler.edit(pathOf(uri), text),
  "textDocument/didChange": ({ textDocument, contentChanges }) =>
    compiler.edit(pathOf(textDocument.uri), contentChanges.at(-1).text),
  "textDocument/didClose": ({ textDocument }) => compiler.edit(pathOf(textDocument.uri), undefined),
  "workspace/didChangeWatchedFiles"({ changes }) {
    for (const { uri, type } of changes) compiler.changedOnDisk(pathOf(uri), type);
  },
};

listen(({ id, method, params }) => {
  if (id === undefined) {
    methods[method]?.(params);
  } else if (!Object.hasOwn(methods, method)) {
    send({ id, error: { code: METHOD_NOT_FOUND, message: `${method} is not offered` } });
  } else {
    const reply = answer(method, params);
    // These go first, so that a client has them when the answer arrives.
    for (const [file, diagnostics] of compiler.takeConfigurationReports()) {
      send({ method: "textDocument/publishDiagnostics", params: { uri: uriOf(file), diagnostics } });
    }
    send({ id, ...reply });
  }
});

/**
 * @param {string} method
 * @param {unknown} params
 */
function answer(method, params) {
  try {
    return { result: methods[method](params) ?? null };
  } catch (error) {
    return { error: { code: REQUEST_FAILED, message: error instanceof Error ? error.message : String(error) } };
  }
}
