// The compiler counts offsets, and LSP counts lines and columns.

import { sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** @typedef {{ line: number, character: number }} Position */

/** @param {string} uri The compiler spells its path with slashes, on Windows too. */
export const pathOf = (uri) => fileURLToPath(uri).replaceAll(sep, "/");
/** @type {(file: string, index: number, extension: string) => string} */
export const embeddedName = (file, index, extension) => `${file}.${index}.glovebox.${extension}`;
/** @param {string} name The file that a module is embedded in, or else the module's own. */
export const holderOf = (name) => name.replace(/\.\d+\.glovebox\.(?:tsx?|js)$/, "");
/** @param {string} file */
export const uriOf = (file) => pathToFileURL(holderOf(file)).href;
/** @param {string} file */
export const kindOfFile = (file) => /\.(vue|svelte|astro|mdx)$/i.exec(file)?.[1].toLowerCase();
/** @param {string} file */
export const isVue = (file) => kindOfFile(file) === "vue";
/** @param {import("typescript").DocumentSpan} span */
export const keyOf = (span) => `${span.textSpan.start} ${holderOf(span.fileName)}`;

/**
 * One name in a template can be several in the code that is made of it.
 * @template {import("typescript").DocumentSpan} T
 * @param {readonly T[]} spans
 */
export const distinct = (spans) => [...new Map(spans.map((span) => [keyOf(span), span])).values()];

export class Text {
  /** @type {number[] | undefined} */
  #starts;

  /** @param {string} content */
  constructor(content) {
    this.content = content;
  }

  /** The compiler's own table also breaks lines at U+2028 and U+2029. */
  get #lineStarts() {
    return (this.#starts ??= [0, ...Array.from(this.content.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)]);
  }

  /** @param {Position} position */
  offset({ line, character }) {
    return Math.min((this.#lineStarts[line] ?? Infinity) + character, this.content.length);
  }

  /**
   * @param {number} offset
   * @returns {Position}
   */
  position(offset) {
    const starts = this.#lineStarts;
    let [line, after] = [0, starts.length];
    while (after - line > 1) {
      const middle = (line + after) >>> 1;
      [line, after] = starts[middle] <= offset ? [middle, after] : [line, middle];
    }
    return { line, character: offset - starts[line] };
  }

  /** @param {import("typescript").TextSpan} span */
  range({ start, length }) {
    return { start: this.position(start), end: this.position(start + length) };
  }

  /** @param {import("typescript").TextSpan} span */
  slice({ start, length }) {
    return this.content.slice(start, start + length);
  }
}
