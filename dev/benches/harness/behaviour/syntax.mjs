// What the `behaviour` benchmark reads from TypeScript and JavaScript syntax, printed as JSON. Its
// arguments are the compiler's directory, a task, and a JSON file with each source file's text.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/** @import * as TS from "typescript" */
/** @typedef {[kind: string, name: TS.Node | undefined]} Found */

/** @type {typeof TS} */
const ts = createRequire(import.meta.url)(process.argv[2]);

/** @type {(node: TS.Node) => TS.Node[]} */
function descendants(node) {
  const all = [node];
  for (const parent of all) ts.forEachChild(parent, (child) => void all.push(child));
  return all;
}

/** @type {(file: string, text: string) => TS.SourceFile} */
const parse = (file, text) => ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);

/** @type {(value: TS.Node | undefined) => boolean} */
const isFunction = (value) => !!value && (ts.isArrowFunction(value) || ts.isFunctionExpression(value));

/**
 * JavaScript declares by assigning: `this.a`, `A.prototype.a` and `exports.a`.
 * @type {(assignment: TS.BinaryExpression) => Found | undefined}
 */
function assigned({ left, operatorToken, right }) {
  if (operatorToken.kind !== ts.SyntaxKind.EqualsToken) return undefined;
  if (!ts.isPropertyAccessExpression(left)) return undefined;
  const owner = left.expression.getText();
  if (/^this$|\.prototype$/.test(owner)) return [isFunction(right) ? "method" : "field", left.name];
  return /^(module\.)?exports$/.test(owner) && isFunction(right) ? ["function", left.name] : undefined;
}

/** @type {(node: TS.Node, isJavaScript: boolean) => Found | undefined} */
function declared(node, isJavaScript) {
  if (ts.isFunctionDeclaration(node)) return ["function", node.name];
  if (ts.isVariableDeclaration(node) && isFunction(node.initializer)) return ["function", node.name];
  if (ts.isClassDeclaration(node)) return ["class", node.name];
  if (ts.isMethodDeclaration(node) || ts.isMethodSignature(node) || ts.isAccessor(node)) {
    return ["method", node.name];
  }
  if (ts.isPropertyAssignment(node) && isFunction(node.initializer)) return ["method", node.name];
  if (ts.isPropertyDeclaration(node) || ts.isPropertySignature(node)) return ["field", node.name];
  if (ts.isParameter(node)) {
    return [ts.isParameterPropertyDeclaration(node, node.parent) ? "field" : "parameter", node.name];
  }
  if (ts.isBindingElement(node) && ts.isParameter(ts.walkUpBindingElementsAndPatterns(node))) {
    return ["parameter", node.name];
  }
  return isJavaScript && ts.isBinaryExpression(node) ? assigned(node) : undefined;
}

/**
 * Overloads, accessor pairs and repeated assignments share an owner, and so count once.
 * @type {(node: TS.Node) => TS.Node}
 */
function ownerOf(node) {
  if (!ts.isBinaryExpression(node)) return node.parent;
  return ts.findAncestor(node, ts.isClassLike) ?? node.getSourceFile();
}

/** @param {Record<string, string>} sources */
function declarations(sources) {
  return Object.entries(sources).flatMap(([file, text]) => {
    const source = parse(file, text);
    const seen = new Set();
    const inOrder = descendants(source).sort((a, b) => a.pos - b.pos);
    return inOrder.flatMap((node) => {
      const [kind, name] = declared(node, /\.[cm]?js$/.test(file)) ?? [];
      if (!name || !ts.isMemberName(name) || ["this", "constructor"].includes(name.text)) return [];
      const owner = ownerOf(node);
      const key = `${owner.pos} ${owner.end} ${name.text}`;
      if (seen.has(key)) return [];
      seen.add(key);
      const { line, character } = source.getLineAndCharacterOfPosition(name.getStart());
      return [[kind, name.text, [file, line + 1, character + 1]]];
    });
  });
}

/**
 * Whether a literal is an argument of a matcher or an assertion, or lies in the data of one.
 * @type {(literal: TS.Node) => boolean}
 */
function isExpected(literal) {
  const call = ts.findAncestor(literal, (node) => ts.isCallExpression(node) || ts.isFunctionLike(node));
  if (!call || !ts.isCallExpression(call) || literal.pos < call.expression.end) return false;
  if (ts.isElementAccessExpression(literal.parent)) return false;
  return /(^|\.)assert(\.\w+)?$|\.to[A-Z]\w*$/.test(call.expression.getText());
}

/**
 * For each file, the spans of its expected texts, in characters.
 * @param {Record<string, string>} sources
 */
function expectations(sources) {
  const spans = Object.entries(sources).map(([file, text]) => {
    /** @param {number} units */
    const characters = (units) => [...text.slice(0, units)].length;
    const literals = descendants(parse(file, text))
      .filter((node) => ts.isStringLiteralLike(node) || ts.isRegularExpressionLiteral(node))
      .filter(isExpected);
    return [file, literals.map((node) => [characters(node.getStart()), characters(node.end)])];
  });
  return Object.fromEntries(spans);
}

const tasks = { declarations, expectations };
const task = tasks[/** @type {keyof typeof tasks} */ (process.argv[3])];
process.stdout.write(JSON.stringify(task(JSON.parse(readFileSync(process.argv[4], "utf8")))));
