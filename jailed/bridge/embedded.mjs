// Modules that lie inside another file: an Astro component's scripts, and the code of an MDX document. The
// compiler sees each as a file of its own, which has blanks for all else, so every offset is the real file's.

import { mdxModule } from "./mdx.mjs";
import { frontmatterOf, only, scriptsOf } from "./scripts.mjs";
import { embeddedName, kindOfFile } from "./text.mjs";

/** @typedef {import("./scripts.mjs").Stretch & { name: string, code: () => string }} Embedded */

/**
 * @param {import("./modules.mjs").Modules["ts"]} ts
 * @param {string} file
 * @param {() => string} read
 * @returns {Embedded[]}
 */
export function embeddedIn(ts, file, read) {
  switch (kindOfFile(file)) {
    case "mdx":
      return [{ name: embeddedName(file, 0, "tsx"), start: 0, end: Infinity, code: () => mdxModule(ts, read()) }];
    case "astro": {
      const text = read();
      return scriptsOf(text, frontmatterOf(text)?.end).map((script, index) => ({
        ...script,
        // Astro compiles only a script without attributes. Any other goes to the browser as it is.
        name: embeddedName(file, index, script.attributes.trim() ? "js" : "ts"),
        code: () => `${only(text, [script])}export {};`,
      }));
    }
    default:
      return [];
  }
}
