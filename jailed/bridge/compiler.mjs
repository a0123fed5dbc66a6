// tsserver's session, kept in step with the client's documents and the disk.

import { dirname } from "node:path";

import { componentsPlugin, EXTENSIONS, installedPackages } from "./components.mjs";
import { Files } from "./files.mjs";
import { embeddedName, holderOf, kindOfFile, pathOf, Text } from "./text.mjs";

/** @import * as TS from "typescript" */
/** @import { Modules } from "./modules.mjs" */

const PLUGIN = "glovebox-components";
/** LSP's number for a file whose content changed. */
const CHANGED = 2;
/** For files that no tsconfig includes. */
const LOOSE_FILE_OPTIONS = {
  allowImportingTsExtensions: true,
  allowJs: true,
  allowNonTsExtensions: true,
  jsx: "preserve",
  module: "esnext",
  moduleResolution: "bundler",
  noEmit: true,
  resolveJsonModule: true,
  strict: true,
  target: "esnext",
};

export class Compiler {
  root = "/";
  files = new Files(() => this.modules);
  /** @type {import("./components.mjs").Sides} */
  renamedSides = new Map();
  /** Documents that the session has yet to hear of. Opening one loads its project, so that waits for a request. */
  #edited = new Set(/** @type {string[]} */ ([]));
  /** The modules that are open in the session for each document. */
  #opened = new Map(/** @type {[string, string[]][]} */ ([]));
  /** @type {Map<string, Set<TS.FileWatcherCallback>>} */
  #watchers = new Map();
  /** What was last said of each configuration file. */
  #reported = new Map(/** @type {[string, string][]} */ ([]));
  #mayHaveNews = false;
  /** @type {{ session: TS.server.Session, projects: TS.server.ProjectService } | undefined} */
  #server;

  /** @type {Modules | undefined} */
  #modules;
  #load;

  /** @param {() => Modules} load It waits for a request, whose answer can then say why it failed. */
  constructor(load) {
    this.#load = load;
  }

  get modules() {
    return (this.#modules ??= this.#load());
  }

  get ts() {
    return this.modules.ts;
  }

  /**
   * @param {string} file
   * @param {string | undefined} content Nothing closes the document.
   */
  edit(file, content) {
    if (content === undefined) this.files.documents.delete(file);
    else this.files.documents.set(file, new Text(content));
    this.#edited.add(file);
  }

  /**
   * @param {string} file
   * @param {string} content
   */
  derive(file, content) {
    this.files.derived.set(file, content);
    this.#server = undefined;
  }

  /**
   * The session hears of new files and settings only after a delay, so those take a new session.
   * @param {string} file
   * @param {number} kind
   */
  changedOnDisk(file, kind) {
    this.files.forget(file);
    if (!this.#server) return;
    const isEdit = kind === CHANGED && (/\.[cm]?[jt]sx?$/i.test(file) || kindOfFile(file));
    if (!isEdit || file.includes("/node_modules/") || this.files.hasOtherModules(file)) {
      this.#server = undefined;
      return;
    }
    this.#notifyOfEdit(file);
  }

  /** @param {string} file What is made of it changes with it. */
  #notifyOfEdit(file) {
    const isRoute = /\/\+[^/]*\.ts$/.test(file);
    const routeTypes = isRoute ? [...this.#watchers.keys()].filter((name) => name.endsWith("/$types.d.ts")) : [];
    const embedded = this.files.embedded(file).map(({ name }) => name);
    for (const name of [file, embeddedName(file, 0, "ts"), ...embedded, ...routeTypes]) {
      for (const notify of [...(this.#watchers.get(name) ?? [])]) notify(name, this.ts.FileWatcherEventKind.Changed);
    }
  }

  /** @param {string} file */
  text(file) {
    return this.files.text(file);
  }

  /**
   * The module that holds a place in a document, and the service of its project.
   * @param {string} uri
   * @param {import("./text.mjs").Position} at
   */
  locate(uri, at) {
    const holder = pathOf(uri);
    const position = this.text(holder).offset(at);
    const file =
      this.files.embedded(holder).find(({ start, end }) => start <= position && position <= end)?.name ?? holder;
    return { file, position, service: this.project(file).getLanguageService() };
  }

  /**
   * Runs a command of tsserver's protocol. Those that end in `-full` count in offsets.
   * @param {string} command
   * @param {object} args
   * @returns {any}
   */
  run(command, args) {
    return execute(this.#current().session, command, args);
  }

  /**
   * @param {string} file
   * @returns {TS.server.Project & { __vue__?: any }} Vue's plugin adds what it made of each component.
   */
  project(file) {
    const project = this.#current().projects.getDefaultProjectForFile(this.ts.server.toNormalizedPath(file), true);
    if (!project) throw new Error(`${file} is in no project`);
    if (!project.languageServiceEnabled) {
      throw new Error(`${project.getProjectName()} includes over 20 MB of JavaScript. Exclude its build output`);
    }
    return project;
  }

  /** The faults of each loaded project's configuration, where they differ from those last taken. */
  *takeConfigurationReports() {
    if (!this.#server || !this.#mayHaveNews) return;
    this.#mayHaveNews = false;
    /** @type {Map<string, object[]>} */
    const reports = new Map([...this.#reported.keys()].map((file) => [file, []]));
    for (const project of this.#server.projects.configuredProjects.values()) {
      reports.set(project.getConfigFilePath(), this.#faultsOf(project));
    }
    for (const [file, diagnostics] of reports) {
      const said = JSON.stringify(diagnostics);
      if (this.#reported.get(file) !== said) yield /** @type {const} */ ([file, diagnostics]);
      this.#reported.set(file, said);
    }
  }

  /** @param {TS.server.ConfiguredProject} project */
  #faultsOf(project) {
    const faults = project.getAllProjectErrors().map(({ code, messageText }) => ({
      code: String(code),
      message: this.ts.flattenDiagnosticMessageText(messageText, "\n"),
    }));
    const own = `${dirname(project.getConfigFilePath())}/`;
    for (const [dir, names] of this.modules.refused) {
      if (project.getRootFiles().length > 0 && (own.startsWith(`${dir}/`) || `${dir}/`.startsWith(own))) {
        const message = `glovebox runs no plugin that a project names, so it left out ${[...names].join(", ")}.`;
        faults.push({ code: "plugin-refused", message });
      }
    }
    return faults.map((fault) => ({ ...fault, severity: 1, range: new Text("").range({ start: 0, length: 0 }) }));
  }

  #current() {
    if ([...this.#edited].some((file) => this.files.hasOtherModules(file))) this.#server = undefined;
    if (!this.#server) {
      this.#watchers.clear();
      this.#opened.clear();
      this.files.forget();
      this.modules.refused.clear();
      this.#server = this.#start();
      this.#edited = new Set(this.files.documents.keys());
    }
    if (this.#edited.size > 0) {
      const edited = [...this.#edited];
      this.#edited.clear();
      this.#mayHaveNews = true;
      const wereOpen = edited.flatMap((file) => this.#opened.get(file) ?? []);
      const openFiles = edited.flatMap((file) => this.#modulesToOpen(file));
      const closedFiles = wereOpen.filter((name) => !this.#opened.get(holderOf(name))?.includes(name));
      edited.forEach((file) => this.#notifyOfEdit(file));
      execute(this.#server.session, "updateOpen", { openFiles, closedFiles });
    }
    return this.#server;
  }

  /** @param {string} file */
  #modulesToOpen(file) {
    const text = this.files.documents.get(file);
    const own = text && kindOfFile(file) !== "mdx" ? [{ name: file, code: () => text.content }] : [];
    const modules = text ? [...own, ...this.files.embedded(file)] : [];
    this.#opened.set(
      file,
      modules.map(({ name }) => name),
    );
    return modules.map(({ name, code }) => ({ file: name, fileContent: code(), projectRootPath: this.root }));
  }

  #start() {
    const { ts, bundle } = this.modules;
    const installed = installedPackages(ts);
    const plugin = bundle && componentsPlugin({ ts, bundle, installed, supply: this.files.supply }, this.renamedSides);
    const nothing = () => undefined;
    /** @type {TS.server.ServerHost} */
    const host = {
      ...ts.sys,
      ...this.files.host(),
      write: nothing,
      // Every request brings its projects up to date, so no work is left for a timer.
      setTimeout: nothing,
      clearTimeout: nothing,
      setImmediate: nothing,
      clearImmediate: nothing,
      watchDirectory: () => ({ close: nothing }),
      watchFile: (file, notify) => {
        const watchers = this.#watchers.get(file) ?? new Set();
        this.#watchers.set(file, watchers.add(notify));
        return { close: () => void watchers.delete(notify) };
      },
      // A tsconfig's `plugins` are asked for here. They only add to an editor's features.
      require: (_dir, name) =>
        plugin && name === PLUGIN
          ? { module: plugin, error: undefined }
          : { module: undefined, error: new Error(`glovebox does not load ${name}`) },
    };
    const session = new ts.server.Session({
      host,
      cancellationToken: ts.server.nullCancellationToken,
      useSingleInferredProject: false,
      useInferredProjectPerProjectRoot: true,
      byteLength: Buffer.byteLength,
      hrtime: process.hrtime,
      canUseEvents: false,
      globalPlugins: plugin ? [PLUGIN] : [],
      logger: {
        close: nothing,
        hasLevel: () => false,
        loggingEnabled: () => false,
        perftrc: nothing,
        info: nothing,
        startGroup: nothing,
        endGroup: nothing,
        msg: nothing,
        getLogFileName: nothing,
      },
    });
    execute(session, "configure", {
      extraFileExtensions: (plugin ? EXTENSIONS : []).map((extension) => ({
        extension: `.${extension}`,
        isMixedContent: false,
        scriptKind: ts.ScriptKind.Deferred,
      })),
      preferences: { providePrefixAndSuffixTextForRename: true, includePackageJsonAutoImports: "off" },
    });
    execute(session, "compilerOptionsForInferredProjects", { options: LOOSE_FILE_OPTIONS });
    return { session, projects: session["projectService"] };
  }
}

/**
 * @param {TS.server.Session} session
 * @param {string} command
 * @param {object} args
 */
function execute(session, command, args) {
  return session.executeCommand({ seq: 0, type: "request", command, arguments: args }).response;
}
