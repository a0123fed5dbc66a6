// What ties the code that is made of a component to the component's own text.

/** @import { Mapping } from "./components.mjs" */

export const NAVIGATION = { navigation: true };
export const ERRORS = { verification: true };
export const EVERYTHING = { ...NAVIGATION, ...ERRORS, completion: true, semantic: true, structure: true };

/**
 * @param {number} source
 * @param {number} generated
 * @param {number} length
 * @param {object} data
 * @returns {Mapping}
 */
export const mapping = (source, generated, length, data = EVERYTHING) => ({
  sourceOffsets: [source],
  generatedOffsets: [generated],
  lengths: [length],
  data,
});

/**
 * @param {Mapping[]} mappings
 * @param {number} offset
 * @param {"sourceOffsets" | "generatedOffsets"} from
 */
export function across(mappings, offset, from) {
  const found = mappings.find((one) => one[from][0] <= offset && offset < one[from][0] + one.lengths[0]);
  const to = from === "sourceOffsets" ? "generatedOffsets" : "sourceOffsets";
  return found && found[to][0] + offset - found[from][0];
}

/**
 * Lines that bring declarations into the program. They must come first.
 * @param {string[]} files
 */
export const referencesTo = (files) =>
  files.map((file) => `/// <reference path=${file.includes('"') ? `'${file}'` : `"${file}"`} />\n`).join("");
