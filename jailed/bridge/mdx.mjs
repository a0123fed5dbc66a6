// An MDX document as a module: its imports, exports, tags and expressions, each at its own offset.

/** @import { Modules } from "./modules.mjs" */

/** A piece of code ends at the first place where it parses. No more places than this are tried. */
const MAX_TRIES = 32;
/** In lengths of the document. After that a backtick hides no code, so that stray ones take linear time. */
const MAX_SEARCHES_IN_VAIN = 16;
const FRONTMATTER = /---[ \t]*\r?\n[^]*?^---/my;
/** Docusaurus unwraps a fence of the language `mdx-code-block`. */
const FENCE = /[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(`{3,}(?!.*`)|~{3,})(mdx-code-block)?/y;
const STATEMENT = /(?:import|export)[ {*]/y;
const TAG = /<\/?(?:[\p{ID_Start}_$][\p{ID_Continue}$.:-]*(?=[\s/>])|(?=>))/uy;
const IN_TAG = /(?:[^>"'{<]|"[^"]*"|'[^']*')*/y;

/**
 * @param {Modules["ts"]} ts
 * @param {string} text
 */
export function mdxModule(ts, text) {
  /** @type {(pattern: RegExp, at: number) => RegExpExecArray | null} */
  const match = (pattern, at) => ((pattern.lastIndex = at), pattern.exec(text));
  /** @param {string} code */
  const parses = (code) =>
    Reflect.get(ts.createSourceFile("a.tsx", code, ts.ScriptTarget.Latest), "parseDiagnostics").length === 0;

  /** @type {(start: number, ends: RegExp, fits: (code: string) => boolean) => number | undefined} */
  function firstEnd(start, ends, fits) {
    for (let tries = 0, at = start, found; tries < MAX_TRIES && (found = match(ends, at)); tries++) {
      at = found.index + 1;
      if (fits(text.slice(start, found.index))) return found.index;
    }
    return undefined;
  }

  let unclosed = 0;
  /** @type {(start: number) => number | undefined} */
  function afterExpression(start) {
    if (unclosed > MAX_TRIES) return undefined;
    /** @param {string} code */
    const fits = (code) => parses(`[${code}\n]`);
    const braces = /[{}]/g;
    let [end, depth] = [start, 1];
    for (let found; depth > 0 && (found = match(braces, end + 1)); end = found.index)
      depth += found[0] === "{" ? 1 : -1;
    const close = depth === 0 && fits(text.slice(start + 1, end)) ? end : firstEnd(start + 1, /\}/g, fits);
    if (depth > 0 && close === undefined) unclosed++;
    return close === undefined ? undefined : close + 1;
  }

  /** @type {(start: number) => number | undefined} */
  function afterTag(start) {
    /** @type {number | undefined} */
    let at = match(TAG, start) ? TAG.lastIndex : undefined;
    while (at !== undefined) {
      at += match(IN_TAG, at)?.[0].length ?? 0;
      if (text[at] === ">") return at + 1;
      at = text[at] === "{" ? afterExpression(at) : undefined;
    }
    return undefined;
  }

  let searchedInVain = 0;
  /** @param {number} start */
  function afterInlineCode(start) {
    const runs = /`+|\n[ \t\r]*\n/g;
    const opening = match(runs, start)?.[0] ?? "`";
    if (searchedInVain >= MAX_SEARCHES_IN_VAIN * text.length) return start + opening.length;
    let found;
    while ((found = runs.exec(text)) && found[0][0] === "`") if (found[0] === opening) return runs.lastIndex;
    searchedInVain += (found?.index ?? text.length) - start;
    return start + opening.length;
  }

  let [code, kept] = ["", 0];
  /** @type {(start: number, end: number) => number} */
  function keep(start, end) {
    code += (start > kept ? ";".padEnd(start - kept) : "") + text.slice(start, end);
    return (kept = end);
  }

  /** @param {number} at */
  const lineEnd = (at) => (text.indexOf("\n", at) + 1 || text.length + 1) - 1;
  let at = match(FRONTMATTER, 0) ? FRONTMATTER.lastIndex : 0;
  let [isInParagraph, isUnwrapped] = [false, false];
  for (const special = /[\n\\`{<]/g; at < text.length; at++) {
    const [start, fence] = [at, match(FENCE, at)];
    if (fence && (fence[2] || isUnwrapped)) {
      [at, isUnwrapped] = [lineEnd(at), !isUnwrapped];
    } else if (fence) {
      const closing = new RegExp(`^[ \\t>]*${fence[1]}+[ \\t\\r]*$`, "gm");
      at = lineEnd(match(closing, lineEnd(at))?.index ?? text.length);
    } else if (!isInParagraph && match(STATEMENT, at)) {
      const blankLine = /\n[ \t\r]*(?:\n|```)|$/g;
      const end = firstEnd(at, blankLine, parses) ?? match(blankLine, at)?.index ?? at;
      // The line's end is kept too, since a comment may come before it.
      at = keep(at, Math.min(end + 1, text.length)) - 1;
      continue;
    }
    while ((at = match(special, at)?.index ?? text.length) < text.length && text[at] !== "\n") {
      const end = text[at] === "{" ? afterExpression(at) : text[at] === "<" ? afterTag(at) : undefined;
      if (end !== undefined) at = keep(at, end);
      else if (text[at] === "`") at = afterInlineCode(at);
      else if (text.startsWith("<!--", at)) at = text.indexOf("-->", at) + 1 || text.length;
      else at += text[at] === "\\" && text[at + 1] !== "\n" ? 2 : 1;
    }
    isInParagraph = !fence && /^[^#]/.test(text.slice(start, at).trim()) && !/[>}]\s*$/.test(text.slice(at - 3, at));
  }
  return `${code.padEnd(text.length)}\n;export {};`;
}
