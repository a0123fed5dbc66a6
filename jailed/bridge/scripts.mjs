// Where a Svelte or Astro component keeps its scripts.

/**
 * @typedef {{ start: number, end: number }} Stretch
 * @typedef {Stretch & { attributes: string }} Script
 */

const FRONTMATTER = /^(\s*(?:<!--[^]*?-->\s*)?---)([^]*?)^[ \t]*---/my;
const ATTRIBUTES = /(?:[^>"'{]|"[^"]*"|'[^']*'|\{(?:[^{}]|\{[^{}]*\})*\})*>/y;
const OTHER_TYPE = /\stype\s*=\s*(?!["']?(?:module|(?:text|application)\/(?:javascript|typescript|partytown)))/;

/**
 * @param {string} text An Astro component's.
 * @returns {Stretch | undefined}
 */
export function frontmatterOf(text) {
  FRONTMATTER.lastIndex = 0;
  const found = FRONTMATTER.exec(text);
  return found ? { start: found[1].length, end: found[1].length + found[2].length } : undefined;
}

/**
 * The `<script>` elements that hold code.
 * @param {string} text
 * @param {number} from
 */
export function scriptsOf(text, from = 0) {
  /** @type {Script[]} */
  const scripts = [];
  const opening = /<!--|\{\s*\/\*|<script(?=[\s>])/g;
  /** @type {(end: string, at: number) => number} */
  const find = (end, at) => (text.indexOf(end, at) + 1 || text.length + 1) - 1;
  opening.lastIndex = from;
  for (let found; (found = opening.exec(text));) {
    const at = opening.lastIndex;
    if (found[0] !== "<script") {
      opening.lastIndex = find(found[0] === "<!--" ? "-->" : "*/", at);
      continue;
    }
    ATTRIBUTES.lastIndex = at;
    const attributes = ATTRIBUTES.exec(text)?.[0];
    if (attributes === undefined) break;
    // One in a template literal, as after `{@html`, is only text.
    if (attributes.endsWith("/>") || text[found.index - 1] === "`") continue;
    const start = at + attributes.length;
    const end = (opening.lastIndex = find("</script", start));
    if (!OTHER_TYPE.test(attributes)) scripts.push({ start, end, attributes: attributes.slice(0, -1) });
  }
  return scripts;
}

/**
 * Some stretches of a text at their own offsets, with blanks between them.
 * @param {string} text
 * @param {Stretch[]} stretches In the text's order.
 */
export function only(text, stretches) {
  let code = "";
  for (const { start, end } of stretches) code = `${code.padEnd(start)}${text.slice(start, end)}\n;`;
  return code;
}
