// Renaming, with what a template adds: other spellings of a name, and attributes that stand for two.

import { convertedIn } from "./components.mjs";
import { distinct, isVue, keyOf, uriOf } from "./text.mjs";

/** @import * as TS from "typescript" */
/** @import { Compiler } from "./compiler.mjs" */

/**
 * @param {Compiler} compiler
 * @param {string} file
 * @param {number} position
 * @param {string} newName
 */
export function renameEdits(compiler, file, position, newName) {
  const info = compiler.project(file).getLanguageService().getRenameInfo(file, position, {});
  if (!info.canRename) throw new Error(info.localizedErrorMessage);
  /** @type {(file: string, position: number) => TS.RenameLocation[]} */
  const locationsAt = (at, offset) => distinct(compiler.run("renameLocations-full", { file: at, position: offset }));
  /** @type {Record<string, object[]>} */
  const changes = {};
  compiler.renamedSides.clear();
  const locations = locationsAt(file, position);
  const renamed = new Set(locations.map(keyOf));
  for (const location of locations) {
    const { fileName, textSpan } = location;
    const text = compiler.text(fileName);
    const converted = convertedIn(compiler.project(/\.(svelte|astro)$/i.test(fileName) ? fileName : file), fileName);
    if (converted) {
      const { span, newText } = inMarkup(converted, location, compiler.renamedSides, text.slice(textSpan), newName);
      (changes[uriOf(fileName)] ??= []).push({ range: text.range(span), newText });
      continue;
    }
    const vue = compiler.modules.bundle?.vue;
    const spelled = text.slice(textSpan);
    const name = vue && isVue(fileName) ? respelled(vue, spelled, info.displayName, newName) : newName;
    let newText = (location.prefixText ?? "") + name + (location.suffixText ?? "");
    // The plugin spells a shorthand out only in the file where the rename starts.
    const shorthand = vue && fileName !== file && shorthandAt(compiler, fileName, textSpan.start);
    if (shorthand) {
      // Asked at a shorthand, it renames the value, and so the value's declaration or import.
      const isValue = locationsAt(fileName, textSpan.start).some(
        (other) => renamed.has(keyOf(other)) && !shorthandAt(compiler, other.fileName, other.textSpan.start),
      );
      const [key, value] = isValue ? [spelled, newName] : [name, vue.camelize(spelled)];
      newText = shorthand === "html" ? `${key}="${value}"` : `${key}: ${value}`;
    }
    (changes[uriOf(fileName)] ??= []).push({ range: text.range(textSpan), newText });
  }
  return changes;
}

/**
 * The edit for a place in a Svelte or Astro component.
 * @param {import("./components.mjs").Converted} converted
 * @param {TS.RenameLocation} location
 * @param {import("./components.mjs").Sides} renamedSides
 * @param {string} spelled
 * @param {string} newName
 */
function inMarkup(converted, location, renamedSides, spelled, newName) {
  const { textSpan: span, prefixText = "", suffixText = "" } = location;
  const name = converted.stores?.has(span.start) ? `$${newName}` : newName;
  const sides = renamedSides.get(keyOf(location));
  if (sides?.size === 2) return { span, newText: name };
  const shorthand = converted.shorthands?.().get(span.start);
  if (!shorthand) return { span, newText: prefixText + name + suffixText };
  const newText = sides?.has("key") ? `${name}={${spelled}}` : `${spelled}={${name}}`;
  return { span: shorthand === "braces" ? { start: span.start - 1, length: span.length + 2 } : span, newText };
}

/**
 * `html` for a template's `:a`, and `js` for its `{ a }`.
 * @param {Compiler} compiler
 * @param {string} file
 * @param {number} offset
 * @returns {string | undefined}
 */
function shorthandAt(compiler, file, offset) {
  if (!isVue(file)) return undefined;
  const { language } = compiler.project(file).__vue__;
  const script = language.scripts.get(file);
  const { code } = script.generated.languagePlugin.typescript.getServiceScript(script.generated.root);
  for (const [, { data }] of language.maps.get(code, script).toGeneratedLocation(offset)) {
    if (data.__shorthandExpression) return data.__shorthandExpression;
  }
  return undefined;
}

/**
 * A template may write `MyButton` as `my-button`, and keeps its style.
 * @param {import("./modules.mjs").Vue} vue
 * @param {string} spelled
 * @param {string} oldName
 * @param {string} newName
 */
function respelled(vue, spelled, oldName, newName) {
  if (spelled === oldName) return newName;
  if (spelled === vue.hyphenate(oldName)) return vue.hyphenate(newName);
  return spelled === capitalized(oldName) ? capitalized(newName) : newName;
}

/** @param {string} name */
const capitalized = (name) => name.charAt(0).toUpperCase() + name.slice(1);
