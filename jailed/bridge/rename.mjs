// Renaming, with what a template adds: other spellings of a name, and attributes that stand for two.

import { distinct, isComponent, keyOf, uriOf } from "./text.mjs";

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
  const locations = locationsAt(file, position);
  const renamed = new Set(locations.map(keyOf));
  for (const location of locations) {
    const { fileName, textSpan } = location;
    const text = compiler.text(fileName);
    const { vue } = compiler.modules;
    const spelled = text.slice(textSpan);
    const name = vue && isComponent(fileName) ? respelled(vue, spelled, info.displayName, newName) : newName;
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
 * `html` for a template's `:a`, and `js` for its `{ a }`.
 * @param {Compiler} compiler
 * @param {string} file
 * @param {number} offset
 * @returns {string | undefined}
 */
function shorthandAt(compiler, file, offset) {
  if (!isComponent(file)) return undefined;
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
