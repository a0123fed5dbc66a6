// A project's own TypeScript behind line-framed JSON-RPC, with one program for each configuration. It runs in
// the project's root.
import { createRequire } from "node:module";
import path from "node:path";
import { createInterface } from "node:readline";

/** @import * as TS from "typescript" */
/** @typedef {[file: string, line: number, column: number]} Place */
/** @typedef {{ ts: typeof TS, service: TS.LanguageService, program: TS.Program }} Built */

const root = process.cwd();
/** @type {Set<string>} */
let tracked = new Set();
/** @type {Map<string, Built>} */
const built = new Map();
/** @type {Map<typeof TS, TS.DocumentRegistry>} */
const registries = new Map();

/** @param {string} config */
function build(config) {
  if (built.has(config)) return;
  /** @type {typeof TS} */
  const ts = createRequire(config)("typescript");
  /** @param {TS.Diagnostic} fault */
  const fail = (fault) => {
    throw new Error(`${config}: ${ts.flattenDiagnosticMessageText(fault.messageText, "\n")}`);
  };
  const parsed = ts.getParsedCommandLineOfConfigFile(config, {}, { ...ts.sys, onUnRecoverableConfigFileDiagnostic: fail });
  if (!parsed) throw new Error(`${config} cannot be read`);
  /** @type {TS.LanguageServiceHost} */
  const host = {
    ...ts.sys,
    useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames,
    getCompilationSettings: () => parsed.options,
    getProjectReferences: () => parsed.projectReferences,
    getProjectVersion: () => "1",
    getScriptFileNames: () => parsed.fileNames,
    getScriptVersion: () => "1",
    getScriptSnapshot(file) {
      const text = ts.sys.readFile(file);
      return text === undefined ? undefined : ts.ScriptSnapshot.fromString(text);
    },
    getCurrentDirectory: () => path.dirname(config),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
  };
  const registry = registries.get(ts) ?? ts.createDocumentRegistry(true);
  registries.set(ts, registry);
  const service = ts.createLanguageService(host, registry);
  const program = service.getProgram();
  if (!program) throw new Error(`${config} has no program`);
  built.set(config, { ts, service, program });
  for (const reference of parsed.projectReferences ?? []) build(ts.resolveProjectReferencePath(reference));
}

/** @param {{ configs: string[], sources: string[] }} project */
function load({ configs, sources }) {
  tracked = new Set(sources.map((name) => path.join(root, name)));
  for (const config of configs) build(path.join(root, config));
  /** @param {string} name */
  const isBuilt = (name) => [...built.values()].some(({ program }) => program.getSourceFile(path.join(root, name)));
  return { configs: [...built.keys()], sources: sources.filter(isBuilt) };
}

/** @type {(source: TS.SourceFile, offset: number) => Place} */
function placeAt(source, offset) {
  const { line, character } = source.getLineAndCharacterOfPosition(offset);
  return [path.relative(root, source.fileName), line + 1, character + 1];
}

/**
 * What each program that holds the place says, each place once.
 * @param {Place} place
 * @param {(built: Built, source: TS.SourceFile, offset: number) => Place[]} ask
 */
function inEach([file, line, column], ask) {
  const found = [...built.values()].flatMap((each) => {
    const source = each.program.getSourceFile(path.join(root, file));
    return source ? ask(each, source, source.getPositionOfLineAndCharacter(line - 1, column - 1)) : [];
  });
  const own = found.filter(([name]) => tracked.has(path.join(root, name)));
  return [...new Map(own.map((at) => [at.join(":"), at])).values()];
}

/** @param {Place} place */
const declarations = (place) =>
  inEach(place, ({ ts, program }, source, offset) => {
    /** @type {(node: TS.Node) => TS.Node | undefined} */
    const find = (node) => (ts.isIdentifier(node) && node.getStart() === offset ? node : ts.forEachChild(node, find));
    const [checker, name] = [program.getTypeChecker(), find(source)];
    let symbol = name && checker.getSymbolAtLocation(name);
    if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    const names = (symbol?.declarations ?? []).flatMap((declaration) => ts.getNameOfDeclaration(declaration) ?? []);
    return names.map((node) => placeAt(node.getSourceFile(), node.getStart()));
  });

/** @param {Place} place */
const references = (place) =>
  inEach(place, ({ service, program }, source, offset) =>
    (service.getReferencesAtPosition(source.fileName, offset) ?? []).flatMap(({ fileName, textSpan }) => {
      const holder = program.getSourceFile(fileName);
      return holder ? [placeAt(holder, textSpan.start)] : [];
    }),
  );

const methods = { load, declarations, references };
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = methods[/** @type {keyof typeof methods} */ (method)](params);
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
}
