// tsserver's session, kept in step with the client's documents and the disk.

import { dirname } from "node:path";

import { Text } from "./text.mjs";

/** @import * as TS from "typescript" */
/** @import { Modules } from "./modules.mjs" */

const VUE_PLUGIN = "@vue/typescript-plugin";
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
  /** @type {Map<string, Text>} */
  #documents = new Map();
  /** Settings that stand in for a file's, or for one that does not exist. */
  #derived = new Map(/** @type {[string, string][]} */ ([]));
  /** @type {Map<string, Text>} */
  #readFromDisk = new Map();
  /** Documents that the session has yet to hear of. Opening one loads its project, so that waits for a request. */
  #edited = new Set(/** @type {string[]} */ ([]));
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
    if (content === undefined) this.#documents.delete(file);
    else this.#documents.set(file, new Text(content));
    this.#edited.add(file);
  }

  /**
   * @param {string} file
   * @param {string} content
   */
  derive(file, content) {
    this.#derived.set(file, content);
    this.#server = undefined;
  }

  /**
   * The session hears of new files and settings only after a delay, so those take a new session.
   * @param {string} file
   * @param {number} kind
   */
  changedOnDisk(file, kind) {
    this.#readFromDisk.delete(file);
    if (kind !== CHANGED || !/\.([cm]?[jt]sx?|vue)$/i.test(file) || file.includes("/node_modules/")) {
      this.#server = undefined;
      this.#readFromDisk.clear();
      return;
    }
    for (const notify of [...(this.#watchers.get(file) ?? [])]) notify(file, this.ts.FileWatcherEventKind.Changed);
  }

  /** @param {string} file */
  text(file) {
    const known = this.#documents.get(file) ?? this.#readFromDisk.get(file);
    const text = known ?? new Text(this.ts.sys.readFile(file) ?? "");
    if (!known) this.#readFromDisk.set(file, text);
    return text;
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
    if (!this.#server) {
      this.#watchers.clear();
      this.modules.refused.clear();
      this.#server = this.#start();
      this.#edited = new Set(this.#documents.keys());
    }
    if (this.#edited.size > 0) {
      const { session, projects } = this.#server;
      const edited = [...this.#edited];
      this.#edited.clear();
      this.#mayHaveNews = true;
      const openFiles = edited.flatMap((file) => {
        const text = this.#documents.get(file);
        return text ? [{ file, fileContent: text.content, projectRootPath: this.root }] : [];
      });
      const closedFiles = edited.filter(
        (file) => !this.#documents.has(file) && projects.getScriptInfo(file)?.isScriptOpen(),
      );
      execute(session, "updateOpen", { openFiles, closedFiles });
    }
    return this.#server;
  }

  #start() {
    const { ts, vue } = this.modules;
    const nothing = () => undefined;
    /** @type {TS.server.ServerHost} */
    const host = {
      ...ts.sys,
      readFile: (file, encoding) => this.#derived.get(file) ?? ts.sys.readFile(file, encoding),
      // A preview opens files that are yet to be written, in directories that may be new too.
      fileExists: (file) => this.#derived.has(file) || this.#documents.has(file) || ts.sys.fileExists(file),
      directoryExists: (dir) =>
        ts.sys.directoryExists(dir) || [...this.#documents.keys()].some((file) => file.startsWith(`${dir}/`)),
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
        vue && name === VUE_PLUGIN
          ? { module: vue.plugin, error: undefined }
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
      globalPlugins: vue ? [VUE_PLUGIN] : [],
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
      extraFileExtensions: vue && [{ extension: ".vue", isMixedContent: false, scriptKind: ts.ScriptKind.Deferred }],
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
