// The TypeScript 5 language service behind line-framed JSON-RPC. It runs in the project's root,
// and its one argument is the compiler's directory.
import { createRequire } from "node:module";
import path from "node:path";
import { createInterface } from "node:readline";

/** @import * as TS from "typescript" */
/** @typedef {[file: string, line: number, column: number]} Place */
/** @typedef {[kind: string, name: string, at: Place, original?: Place, use?: Place]} Row */

/** @type {typeof TS} */
const ts = createRequire(import.meta.url)(process.argv[2]);
const root = process.cwd();

/** @type {Set<string>} */
let files = new Set();
/** @type {TS.LanguageService} */
let service;

/** @param {string[]} names */
function load(names) {
  files = new Set(names.map((name) => path.join(root, name)));
  // The packages of a corpus all have the same options, so one program can hold them all.
  const config = ts.findConfigFile(path.dirname([...files][0]), ts.sys.fileExists);
  if (!config) throw new Error("the project has no tsconfig.json");
  const json = ts.readConfigFile(config, ts.sys.readFile).config;
  const { options } = ts.convertCompilerOptionsFromJson(json.compilerOptions, root);
  service = ts.createLanguageService({
    getCompilationSettings: () => ({ ...options, allowJs: true }),
    getProjectVersion: () => "1",
    getScriptFileNames: () => [...files],
    getScriptVersion: () => "1",
    getScriptSnapshot(file) {
      const text = ts.sys.readFile(file);
      return text === undefined ? undefined : ts.ScriptSnapshot.fromString(text);
    },
    getCurrentDirectory: () => root,
    getDefaultLibFileName: ts.getDefaultLibFilePath,
    fileExists: ts.sys.fileExists,
    readFile: ts.sys.readFile,
    // Workspace packages are symlinks in node_modules.
    realpath: ts.sys.realpath,
  });
}

function program() {
  const loaded = service.getProgram();
  if (!loaded) throw new Error("the language service has no program");
  return loaded;
}

/** @param {string} file */
function sourceOf(file) {
  const source = program().getSourceFile(path.resolve(root, file));
  if (!source) throw new Error(`${file} is not in the program`);
  return source;
}

/** @type {(source: TS.SourceFile, offset: number) => Place} */
function placeAt(source, offset) {
  const { line, character } = source.getLineAndCharacterOfPosition(offset);
  return [path.relative(root, source.fileName), line + 1, character + 1];
}

/** @param {TS.Node} node */
const placeOf = (node) => placeAt(node.getSourceFile(), node.getStart());

/** @type {(node: TS.Node, wanted: (name: TS.Identifier) => boolean) => TS.Node | undefined} */
function findName(node, wanted) {
  if (ts.isIdentifier(node)) return wanted(node) ? node : undefined;
  return ts.forEachChild(node, (child) => findName(child, wanted));
}

/** @type {(kind: string, name: TS.Node | undefined) => Row[]} */
const row = (kind, name) => (name && ts.isIdentifier(name) ? [[kind, name.text, placeOf(name)]] : []);

/** @type {(specifier: TS.ImportSpecifier | TS.ExportSpecifier) => Row[]} */
function specifierRows(specifier) {
  const { name, propertyName } = specifier;
  if (!propertyName) return ts.isExportSpecifier(specifier) ? row("re-export", name) : [];
  /** @param {TS.Identifier} other */
  const isUse = (other) =>
    other.text === name.text &&
    other !== name &&
    ts.getNameOfDeclaration(/** @type {TS.Declaration} */ (other.parent)) !== other &&
    !(ts.isPropertyAccessExpression(other.parent) && other.parent.name === other) &&
    !(ts.isQualifiedName(other.parent) && other.parent.right === other);
  const use = ts.isImportSpecifier(specifier) ? findName(name.getSourceFile(), isUse) : undefined;
  return [["alias", name.text, placeOf(name), placeOf(propertyName), use && placeOf(use)]];
}

/** @type {(statement: TS.Statement) => Row[]} */
function statementRows(statement) {
  if (ts.isFunctionDeclaration(statement)) return row("function", statement.name);
  if (ts.isVariableStatement(statement)) {
    return statement.declarationList.declarations.flatMap(({ name, initializer }) =>
      initializer && ts.isFunctionLike(initializer) ? row("function", name) : [],
    );
  }
  if (ts.isClassDeclaration(statement) || ts.isInterfaceDeclaration(statement)) {
    const methods = [...statement.members]
      .filter((member) => ts.isMethodDeclaration(member) || ts.isMethodSignature(member))
      .flatMap((method) => row("method", method.name));
    return ts.isClassDeclaration(statement) ? [...row("class", statement.name), ...methods] : methods;
  }
  const list = ts.isImportDeclaration(statement)
    ? statement.importClause?.namedBindings
    : ts.isExportDeclaration(statement) && statement.exportClause;
  return list && "elements" in list ? list.elements.flatMap(specifierRows) : [];
}

// Parsed apart from the program, which a large project would take long to build.
function symbols() {
  return [...files].flatMap((file) => {
    const text = ts.sys.readFile(file) ?? "";
    const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
    return source.statements.flatMap(statementRows);
  });
}

/** @param {Place} place */
function locate([file, line, column]) {
  const source = sourceOf(file);
  return { source, offset: source.getPositionOfLineAndCharacter(line - 1, column - 1) };
}

/** @param {Place} place */
function declarations(place) {
  const { source, offset } = locate(place);
  const checker = program().getTypeChecker();
  const name = findName(source, (node) => node.getStart() === offset);
  let symbol = name && checker.getSymbolAtLocation(name);
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  return (symbol?.declarations ?? [])
    .flatMap((declaration) => ts.getNameOfDeclaration(declaration) ?? [])
    .filter((node) => files.has(node.getSourceFile().fileName))
    .map(placeOf);
}

/** @param {Place} place */
function references(place) {
  const { source, offset } = locate(place);
  return (service.getReferencesAtPosition(source.fileName, offset) ?? [])
    .filter(({ fileName }) => files.has(fileName))
    .map(({ fileName, textSpan }) => placeAt(sourceOf(fileName), textSpan.start));
}

const methods = { load, symbols, declarations, references };
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = methods[/** @type {keyof typeof methods} */ (method)](params);
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
}
