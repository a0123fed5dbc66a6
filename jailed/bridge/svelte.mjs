// A Svelte component as TypeScript. svelte2tsx makes the code, and this ties together what that keeps apart:
// a store and its `$value`, and a prop's declaration and the attributes that set it.

import { basename } from "node:path";

import { kitDeclarations } from "./kit.mjs";
import { across, ERRORS, EVERYTHING, mapping, NAVIGATION, referencesTo } from "./mappings.mjs";
import { only, scriptsOf } from "./scripts.mjs";

/** @import * as TS from "typescript" */
/** @import { Converted, Mapping, Surroundings } from "./components.mjs" */

/** svelte2tsx's kind for a span that is copied, and its flag for one that takes part in references. */
const [VERBATIM, REFERENCES] = [0, 64];
const USED_BEFORE_ASSIGNED = 2454;
const UNUSED_LABEL = 7028;
const UNUSED_BEFORE_COMMA = 2695;
const REPEATED_KEY = [1117, 2300];
const EXPECTED_ARGUMENTS = 2554;

/**
 * @param {Surroundings} around
 * @param {string} file
 * @param {string} text
 * @returns {Converted}
 */
export function fromSvelte(around, file, text) {
  const { ts, bundle } = around;
  const scripts = scriptsOf(text);
  const isTsFile = scripts.some(({ attributes }) =>
    /\b(?:lang|type)\s*=\s*["']?(?:ts|(?:text\/)?typescript)/.test(attributes),
  );
  const scriptKind = isTsFile ? ts.ScriptKind.TS : ts.ScriptKind.JS;
  const installed = around.installed(file, "svelte");
  const head = referencesTo([...declarations(around, installed), ...kitDeclarations(around, file)]);
  const { parse, VERSION } = bundle.require("svelte/compiler");
  const { svelte2tsx } = bundle.require("svelte2tsx");
  let made;
  try {
    made = svelte2tsx(text, {
      filename: file,
      isTsFile,
      parse,
      version: installed && parseInt(installed.version) < 5 ? installed.version : VERSION,
      typingsNamespace: "svelteHTML",
      emitJsDoc: true,
      generateSpanMapping: true,
    });
  } catch (error) {
    // The scripts are still answered for, and what the markup names stays unresolved.
    const { message = String(error), position = [0] } = /** @type {{ message?: string, position?: number[] }} */ (
      error
    );
    return {
      code: `// @ts-nocheck\n${head}${only(text, scripts)}export default /** @type {any} */ (JSON.parse(""));`,
      scriptKind,
      mappings: scripts.map(({ start, end }) => mapping(start, `// @ts-nocheck\n${head}`.length + start, end - start)),
      faults: [{ start: position[0], message }],
    };
  }
  const code = head + made.code;
  const { copied, others } = mappingsOf(text, code, head.length, made.spanMappings);
  const instance = scripts.find(({ attributes }) => !/\bmodule\b/.test(attributes));
  const props = instance ? propsOf(ts, file, only(text, [instance]), code, copied) : { mappings: [], links: [] };
  const stores = storesOf(text, code);
  /** @type {ReturnType<typeof shorthandsOf> | undefined} */
  let shorthands;
  return {
    code,
    scriptKind,
    mappings: [...copied, ...others, ...props.mappings],
    linkedCodeMappings: [...stores.links, ...props.links],
    faults: [],
    ownName: /^export default (?:class )?([^\s;<]+)/.exec(code.slice(code.lastIndexOf("export default ")))?.[1],
    stores: stores.uses,
    shorthands: () => (shorthands ??= shorthandsOf(parse(withoutStyles(text)).html)),
    isFalse: ({ code: number, start = 0, length = 0 }) => {
      const before = text.slice(text.lastIndexOf("\n", start) + 1, start);
      const isInMarkup = !scripts.some((script) => script.start <= start && start < script.end);
      if (number === USED_BEFORE_ASSIGNED) return made.exportedNames.has(text.slice(start, start + length));
      if (number === UNUSED_LABEL) return text[start] === "$";
      // `$: a, run()` runs again when `a` changes.
      if (number === UNUSED_BEFORE_COMMA) return /^\s*\$:/.test(before) || /^\s*[\w$., ]*$/.test(before);
      // A transition's third argument is optional to Svelte, and an element can have two handlers for an event.
      if (number === EXPECTED_ARGUMENTS) return isInMarkup && /\s(?:transition|in|out):$/.test(before);
      return (
        isInMarkup &&
        REPEATED_KEY.includes(number) &&
        /^(?:on|bind):|:$/.test(text.slice(start, start + length) + before.slice(-1))
      );
    },
  };
}

/**
 * The globals that the made code uses. They import `svelte`, so they are shown inside the project's own copy.
 * @param {Surroundings} around
 * @param {ReturnType<Surroundings["installed"]>} installed
 */
function declarations({ ts, bundle, supply }, installed) {
  const dir = installed?.dir ?? `${bundle.dir}/svelte`;
  const hasElements = ts.sys.fileExists(`${dir}/svelte-html.d.ts`);
  const shims = ["shims-v4", "native-jsx", ...(hasElements ? [] : ["jsx-v4"])].map((name) => {
    const original = `${bundle.dir}/svelte2tsx/svelte-${name}.d.ts`;
    return installed ? supply(`${dir}/glovebox-${name}.d.ts`, "", original) : original;
  });
  return [
    ...shims,
    ...(hasElements ? [`${dir}/svelte-html.d.ts`] : []),
    ...(installed ? [] : [`${dir}/types/index.d.ts`]),
  ];
}

/**
 * @param {string} text
 * @param {string} code
 * @param {number} shift
 * @param {[number, number, number, number, number, number?][]} spans
 */
function mappingsOf(text, code, shift, spans) {
  /** @type {Record<"copied" | "others", Mapping[]>} */
  const { copied, others } = { copied: [], others: [] };
  for (const [offset, generatedLength, source, length, kind, features = REFERENCES] of spans) {
    const start = offset + shift;
    if (kind !== VERBATIM) {
      // As from `props` to the tag, where a missing prop is reported.
      if (length > 0) others.push({ ...mapping(source, start, length, ERRORS), generatedLengths: [generatedLength] });
      continue;
    }
    copied.push(mapping(source, start, length, features & REFERENCES ? EVERYTHING : { completion: true, ...ERRORS }));
    // An attribute's name is quoted in the code, and the compiler's spans may take in the quotes.
    if (code[start - 1] === '"' && code[start + length] === '"' && text[source + length] !== '"') {
      const [sourceOffsets, generatedOffsets] = [
        [source, source + length],
        [start - 1, start + length + 1],
      ];
      others.push({ sourceOffsets, generatedOffsets, lengths: [0, 0], data: EVERYTHING });
    }
  }
  return { copied, others };
}

/**
 * @param {string} text
 * @param {string} code
 */
function storesOf(text, code) {
  const declared = [...code.matchAll(/;let (\$\S+) = __sveltets_2_store_get\(/g)];
  const names = new Set(declared.map((found) => found[1]));
  const words = names.size > 0 ? [...text.matchAll(/\$[\p{ID_Continue}$]+/gu)] : [];
  return {
    links: declared.map((found) => mapping(found.index + ";let ".length, found.index + found[0].length, 1)),
    uses: new Set(words.filter((word) => names.has(word[0])).map((word) => word.index)),
  };
}

/**
 * The code spells the props and exports again in the component's type. Each such key is mapped to its declaration.
 * @param {Surroundings["ts"]} ts
 * @param {string} file
 * @param {string} script The instance's, at its own offset.
 * @param {string} code
 * @param {Mapping[]} copied
 */
function propsOf(ts, file, script, code, copied) {
  /** @type {Record<"mappings" | "links", Mapping[]>} */
  const { mappings, links } = { mappings: [], links: [] };
  if (!/\bexport\b|\$props\(/.test(script)) return { mappings, links };
  const { exported, unpacked } = declaredIn(ts, script);
  /** @type {(name: TS.Node, generated: number) => void} */
  const tie = (name, generated) => void mappings.push(mapping(name.getStart(), generated, name.getWidth(), NAVIGATION));

  for (const { name, start, value } of keysOfType(ts, code)) {
    const declared = exported.get(name);
    if (!declared) continue;
    tie(declared.name, start);
    if (value !== undefined && declared.local) tie(declared.local, value);
    const variable = value ?? across(copied, declared.name.getStart(), "sourceOffsets");
    if (variable !== undefined && (declared.local ?? declared.name).getText() === name)
      links.push(mapping(start, variable, 1));
  }

  // Where `$props()` has no type, one is made. SvelteKit gives a route its props, and Svelte gives `children`.
  const made = /(?<=type \$\$ComponentProps = )\{.*?\}(?=[;& ])|(?<=@typedef \{)\{.*?\}(?=.*\$\$ComponentProps)/.exec(
    code,
  );
  if (!made || basename(file).startsWith("+") || across(copied, made.index + 1, "generatedOffsets") !== undefined) {
    return { mappings, links };
  }
  for (const key of made[0].matchAll(/(?<=[{,] )[\p{ID_Continue}$]+(?=\??: )/gu)) {
    const element = key[0] === "children" ? undefined : unpacked.get(key[0]);
    if (!element) continue;
    tie(element.propertyName ?? element.name, made.index + key.index);
    const variable = element.propertyName ? undefined : across(copied, element.name.getStart(), "sourceOffsets");
    if (variable !== undefined) links.push(mapping(made.index + key.index, variable, 1));
  }
  return { mappings, links };
}

/**
 * @param {Surroundings["ts"]} ts
 * @param {string} script
 */
function declaredIn(ts, script) {
  /** @type {Map<string, { name: TS.Node, local?: TS.Node }>} */
  const exported = new Map();
  /** @type {Map<string, TS.BindingElement>} */
  const unpacked = new Map();
  for (const statement of ts.createSourceFile("a.ts", script, ts.ScriptTarget.Latest, true).statements) {
    const isExported =
      statement.getFirstToken()?.kind === ts.SyntaxKind.ExportKeyword || /^export\b/.test(statement.getText());
    if (ts.isVariableStatement(statement)) {
      for (const { name, initializer } of statement.declarationList.declarations) {
        if (isExported && ts.isIdentifier(name)) exported.set(name.text, { name });
        if (!ts.isObjectBindingPattern(name) || initializer?.getText() !== "$props()") continue;
        for (const element of name.elements) unpacked.set((element.propertyName ?? element.name).getText(), element);
      }
    } else if (
      ts.isExportDeclaration(statement) &&
      statement.exportClause &&
      ts.isNamedExports(statement.exportClause)
    ) {
      for (const { name, propertyName = name } of statement.exportClause.elements)
        exported.set(name.text, { name, local: propertyName });
    } else if (
      isExported &&
      (ts.isFunctionDeclaration(statement) || ts.isClassDeclaration(statement)) &&
      statement.name
    ) {
      exported.set(statement.name.text, { name: statement.name });
    }
  }
  return { exported, unpacked };
}

/**
 * The keys of `props` and `exports` in what the code's function returns, and the getters of Svelte 4's class.
 * @param {Surroundings["ts"]} ts
 * @param {string} code
 */
function keysOfType(ts, code) {
  /** @type {{ name: string, start: number, value?: number }[]} */
  const keys = [];
  const from = code.lastIndexOf("\nreturn { props: ");
  if (from < 0) return keys;
  /** @param {TS.Node} node */
  function collect(node) {
    if ((ts.isPropertyAssignment(node) || ts.isPropertySignature(node)) && ts.isIdentifier(node.name)) {
      const value = ts.isPropertyAssignment(node) ? from + node.initializer.getStart() : undefined;
      keys.push({ name: node.name.text, start: from + node.name.getStart(), value });
    } else {
      ts.forEachChild(node, collect);
    }
  }
  const [statement] = ts.createSourceFile("a.ts", code.slice(from), ts.ScriptTarget.Latest, true).statements;
  const returned = ts.isReturnStatement(statement) ? statement.expression : undefined;
  for (const part of returned && ts.isObjectLiteralExpression(returned) ? returned.properties : []) {
    if (ts.isPropertyAssignment(part) && ["props", "exports"].includes(part.name.getText())) collect(part.initializer);
  }
  for (const getter of code.slice(from).matchAll(/(?<=\n {4}get )[^\s(]+/g))
    keys.push({ name: getter[0], start: from + getter.index });
  return keys;
}

/** @param {string} text Its styles may be in a language that Svelte's parser does not know. */
const withoutStyles = (text) =>
  text.replace(/(<style\b[^>]*>)([^]*?)(?=<\/style>|$)/g, (_, tag, style) => tag + " ".repeat(style.length));

/** @param {any} markup The tree of Svelte's parser, in the form that Svelte 4 gave. */
function shorthandsOf(markup) {
  /** @type {Map<number, "braces" | "directive">} */
  const found = new Map();
  for (const pending = [markup]; pending.length > 0;) {
    const node = pending.pop();
    for (const { type, start, end, name, value, expression } of node.attributes ?? []) {
      if (value?.[0]?.type === "AttributeShorthand") found.set(value[0].expression.start, "braces");
      const hasNoValue = type === "StyleDirective" ? value === true : (expression?.end ?? end) === end;
      if (["Binding", "Class", "StyleDirective", "Let"].includes(type) && hasNoValue) {
        found.set(type === "StyleDirective" ? start + "style:".length : end - name.length, "directive");
      }
    }
    for (const child of [...(node.children ?? []), node.else, node.pending, node.then, node.catch])
      if (child) pending.push(child);
  }
  return found;
}
