// An Astro component's frontmatter and markup as TSX, by Astro's compiler. Its scripts are modules of their own.

import { across, mapping, NAVIGATION, referencesTo } from "./mappings.mjs";
import { frontmatterOf, only } from "./scripts.mjs";
import { Text } from "./text.mjs";

/** @import { Converted, Mapping, Surroundings } from "./components.mjs" */

const ERROR = 1;
/** A `return` in the frontmatter, a comma between the values of a block, and JSX that the tsconfig does not allow. */
const ALLOWED = [1108, 2657, 17004];
/** JSX without the types of elements or of a runtime. */
const NEEDS_ASTRO = [7026, 2874, 2875];
const WITHOUT_ASTRO = `declare const Astro: any;
declare const Fragment: any;
interface ASTRO__Global<Props, Self = any, Params = any> { props: Props; [member: string]: any }
`;
const GLOBAL = "import('astro').AstroGlobal";

/**
 * @param {Surroundings} around
 * @param {string} file
 * @param {string} text
 * @returns {Converted}
 */
export function fromAstro({ ts, bundle, installed, supply }, file, text) {
  const astro = installed(file, "astro");
  const declarations = astro
    ? ["env", "astro-jsx"].map((name) => `${astro.dir}/${name}.d.ts`)
    : [supply(`${bundle.dir}/without-astro.d.ts`, WITHOUT_ASTRO)];
  const head = referencesTo(declarations);
  let made;
  try {
    const options = { filename: file, includeScripts: false, includeStyles: false };
    made = bundle.require("@astrojs/compiler/sync").convertToTSX(text, options);
  } catch (error) {
    const { start, end } = frontmatterOf(text) ?? { start: 0, end: 0 };
    return {
      code: `${head}${only(text, [{ start, end }])}export default {} as any;`,
      scriptKind: ts.ScriptKind.TS,
      mappings: [mapping(start, head.length + start, end - start)],
      faults: [{ start: 0, message: `Astro's compiler failed: ${error}` }],
    };
  }
  const code =
    head + (astro ? made.code : made.code.replace(`<${GLOBAL}<`, `<${"ASTRO__Global".padEnd(GLOBAL.length)}<`));
  const source = new Text(text);
  const mappings = copiedRuns(
    source,
    made.code,
    bundle.require("@jridgewell/sourcemap-codec").decode(made.map.mappings),
    head.length,
  );
  /** @type {ReturnType<NonNullable<Converted["shorthands"]>>} */
  const shorthands = new Map();
  // The compiler spells `{a}` out as `a={a}`.
  for (const { 1: name, index } of code.matchAll(/(?<=\s)([\p{ID_Continue}$]+)=\{\1\}/gu)) {
    const [key, value] = [index, index + name.length + 2];
    const at = across(mappings, value, "generatedOffsets") ?? across(mappings, key, "generatedOffsets");
    if (
      at === undefined ||
      text[at - 1] !== "{" ||
      text
        .slice(Math.max(at - 40, 0), at - 1)
        .trimEnd()
        .endsWith("=")
    )
      continue;
    shorthands.set(at, "braces");
    mappings.push(mapping(at, value, name.length), mapping(at, key, name.length, NAVIGATION));
  }
  /** @type {{ severity: number, text: string, location: { line: number, column: number } }[]} */
  const diagnostics = made.diagnostics;
  return {
    code,
    scriptKind: ts.ScriptKind.TSX,
    mappings,
    faults: diagnostics
      .filter(({ severity }) => severity === ERROR)
      .map(({ text: message, location: { line, column } }) => ({
        start: source.offset({ line: line - 1, character: column - 1 }),
        message,
      })),
    ownName: /export default function (\S*__AstroComponent_)/.exec(code)?.[1],
    shorthands: () => shorthands,
    isFalse: ({ code: number }) => ALLOWED.includes(number) || (!astro && NEEDS_ASTRO.includes(number)),
  };
}

/**
 * Only what is spelled alike on both sides is mapped, so a fault in the source map cannot misplace an edit.
 * @param {Text} source
 * @param {string} code
 * @param {number[][][]} lines A decoded source map.
 * @param {number} shift
 */
function copiedRuns(source, code, lines, shift) {
  const generated = new Text(code);
  const points = lines.flatMap((segments, line) =>
    segments.map(([character, , sourceLine, sourceCharacter]) => ({
      at: generated.offset({ line, character }),
      from: sourceLine === undefined ? NaN : source.offset({ line: sourceLine, character: sourceCharacter }),
    })),
  );
  /** @type {Mapping[]} */
  const runs = [];
  points.forEach(({ at, from }, index) => {
    const room = (points[index + 1]?.at ?? at) - at;
    let length = 0;
    while (length < room && code[at + length] === source.content[from + length]) length++;
    const last = runs.at(-1);
    const follows =
      last &&
      last.sourceOffsets[0] + last.lengths[0] === from &&
      last.generatedOffsets[0] + last.lengths[0] === at + shift;
    if (follows) last.lengths[0] += length;
    else if (length > 0) runs.push(mapping(from, at + shift, length));
  });
  return runs;
}
