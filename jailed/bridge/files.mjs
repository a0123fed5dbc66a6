// The files as the compiler sees them: the client's documents, the disk, and those that are made up for components.

import { embeddedIn } from "./embedded.mjs";
import { kitFile } from "./kit.mjs";
import { holderOf, Text } from "./text.mjs";

/** @import { Modules } from "./modules.mjs" */

export class Files {
  /** @type {Map<string, Text>} */
  documents = new Map();
  /** Settings that stand in for a file's, or for one that does not exist. */
  derived = new Map(/** @type {[string, string][]} */ ([]));
  /** @type {Map<string, Text>} */
  #readFromDisk = new Map();
  /** @type {Map<string, { text: string, original?: string }>} */
  #supplied = new Map();
  /** The embedded modules that the compiler was told each file has. */
  #listed = new Map(/** @type {[string, string][]} */ ([]));
  #modules;

  /** @param {() => Modules} modules */
  constructor(modules) {
    this.#modules = modules;
  }

  /** @param {string} name */
  text(name) {
    const file = this.real(name) ?? name;
    const known = this.documents.get(file) ?? this.#readFromDisk.get(file);
    const text = known ?? new Text(this.#modules().ts.sys.readFile(file) ?? "");
    if (!known) this.#readFromDisk.set(file, text);
    return text;
  }

  /** @param {string} [file] Without one, all are forgotten. */
  forget(file) {
    if (file) return void this.#readFromDisk.delete(file);
    this.#readFromDisk.clear();
    this.#listed.clear();
  }

  /**
   * The file on disk that has the same offsets, if there is one.
   * @param {string} name
   */
  real(name) {
    const supplied = this.#supplied.get(name);
    return supplied ? supplied.original : holderOf(name);
  }

  /** @type {import("./components.mjs").Surroundings["supply"]} */
  supply = (file, text, original) => (this.#supplied.set(file, { text, original }), file);

  /** @param {string} file */
  embedded(file) {
    const { ts, bundle } = this.#modules();
    return bundle ? embeddedIn(ts, file, () => this.text(file).content) : [];
  }

  /** @param {string} file Whether it has other embedded modules now than its project was told of. */
  hasOtherModules(file) {
    return (
      this.#listed.has(file) &&
      this.#listed.get(file) !==
        this.embedded(file)
          .map(({ name }) => name)
          .join()
    );
  }

  /** @param {string} name */
  #madeUp(name) {
    const { ts, bundle } = this.#modules();
    if (!bundle) return undefined;
    const supplied = this.#supplied.get(name);
    if (supplied?.original) return ts.sys.readFile(supplied.original);
    /** @param {string} file */
    const read = (file) => (this.documents.has(file) || ts.sys.fileExists(file) ? this.text(file).content : undefined);
    const holder = holderOf(name);
    if (holder !== name)
      return (
        this.embedded(holder)
          .find((one) => one.name === name)
          ?.code() ?? kitFile(ts, name, read)
      );
    const text = kitFile(ts, name, read) ?? supplied?.text;
    if (text !== undefined) this.supply(name, text);
    return text;
  }

  /** The part of tsserver's host that reads. */
  host() {
    const { sys } = this.#modules().ts;
    this.#supplied.clear();
    this.#listed.clear();
    /** @param {string} file A library's component is read through the declarations that were made of it. */
    const isDeclared = (file) =>
      file.endsWith(".svelte") && file.includes("/node_modules/") && sys.fileExists(`${file}.d.ts`);
    /** @param {string} file */
    const withEmbedded = (file) => {
      const names = file.includes("/node_modules/") ? [] : this.embedded(file).map(({ name }) => name);
      if (/\.astro$/i.test(file)) this.#listed.set(file, names.join());
      return [file, ...names];
    };
    return {
      /** @type {typeof sys.readFile} */
      readFile: (file, encoding) => this.derived.get(file) ?? this.#madeUp(file) ?? sys.readFile(file, encoding),
      // A preview opens files that are yet to be written, in directories that may be new too.
      /** @param {string} file */
      fileExists: (file) =>
        this.derived.has(file) ||
        this.documents.has(file) ||
        (sys.fileExists(file) ? !isDeclared(file) : this.#madeUp(file) !== undefined),
      /** @param {string} dir */
      directoryExists: (dir) =>
        sys.directoryExists(dir) || [...this.documents.keys()].some((file) => file.startsWith(`${dir}/`)),
      // A project lists each directory whole, and then applies its patterns.
      /** @type {typeof sys.readDirectory} */
      readDirectory: (dir, extensions, ...rest) =>
        extensions
          ? sys.readDirectory(dir, extensions, ...rest)
          : sys.readDirectory(dir, undefined, ...rest).flatMap(withEmbedded),
    };
  }
}
