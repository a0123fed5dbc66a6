// What `svelte-kit sync` would generate, for a checkout where it has not run: each route's `./$types`, and the
// ambient modules. They are made from the names of the route's files.

import { basename, dirname } from "node:path";

/** @import * as TS from "typescript" */
/** @import { Surroundings } from "./components.mjs" */

const AMBIENT = `/// <reference types="@sveltejs/kit" />
declare module "$env/static/private";
declare module "$env/static/public";
declare module "$env/dynamic/private" { export const env: Record<string, string | undefined>; }
declare module "$env/dynamic/public" { export const env: Record<\`PUBLIC_\${string}\`, string | undefined>; }
`;
/** A route's module, in a copy whose `load` and `actions` keep the types that they return. */
const PROXY = /^(.*\/\+(?:page|layout)(?:\.server)?\.[jt]s)\.0\.glovebox\.[jt]s$/;
const ANNOTATED = /(?<=export\s+const\s+(load|actions)\s*):\s*([\w.]+)\s*=/g;
const IMPLICIT_ANY = [7006, 7031];

/**
 * The directory of the application that holds a file, unless its types were generated.
 * @param {Surroundings["ts"]} ts
 * @param {string} file
 */
function ungenerated(ts, file) {
  const manifest = ts.findConfigFile(dirname(file), ts.sys.fileExists, "package.json");
  if (!manifest || file.includes("/node_modules/") || !ts.sys.readFile(manifest)?.includes('"@sveltejs/kit"'))
    return undefined;
  return ts.sys.fileExists(`${dirname(manifest)}/.svelte-kit/tsconfig.json`) ? undefined : dirname(manifest);
}

/**
 * @param {Surroundings} around
 * @param {string} file A component.
 */
export function kitDeclarations({ ts, supply }, file) {
  const app = ungenerated(ts, file);
  return app ? [supply(`${app}/glovebox-ambient.d.ts`, AMBIENT)] : [];
}

/**
 * The text of a `$types.d.ts`, or of a module's copy that one imports.
 * @param {Surroundings["ts"]} ts
 * @param {string} file
 * @param {(file: string) => string | undefined} read
 */
export function kitFile(ts, file, read) {
  const original = PROXY.exec(file)?.[1];
  if (original) return proxyOf(read(original));
  const app = basename(file) === "$types.d.ts" && !ts.sys.fileExists(file) ? ungenerated(ts, file) : undefined;
  return app && routeTypes(app, dirname(file), read);
}

/**
 * An assignment has the type of its value, which the target's type still guides. Every offset is kept.
 * @param {string | undefined} text
 */
function proxyOf(text) {
  let targets = "";
  const code = text?.replace(ANNOTATED, (annotation, name, type) => {
    targets += `\ndeclare let $${name[0]}: ${type};`;
    return annotation.length < 4 ? annotation : `=$${name[0]}`.padEnd(annotation.length - 1) + "=";
  });
  return code && code + targets;
}

/**
 * @param {string} app
 * @param {string} dir
 * @param {(file: string) => string | undefined} read
 */
function routeTypes(app, dir, read) {
  /** @type {(at: string, stem: string, name: string) => string | undefined} */
  const exportOf = (at, stem, name) => {
    const extension = ["ts", "js"].find((one) => read(`${at}/${stem}.${one}`) !== undefined);
    if (!extension) return undefined;
    const isAnnotated = extension === "ts" && read(`${at}/${stem}.ts`)?.search(ANNOTATED) !== -1;
    const module = `typeof import(${JSON.stringify(`${at}/${stem}${isAnnotated ? ".ts.0.glovebox" : ""}.js`)})`;
    return `(${module} extends { ${name}: infer Own } ? Own : undefined)`;
  };
  /** @type {(at: string, stem: string) => string} */
  const loaded = (at, stem) => `Loaded<${exportOf(at, stem, "load") ?? "undefined"}, {}>`;
  /** @type {(at: string, stem: string) => string} */
  const data = (at, stem) => `Loaded<${exportOf(at, stem, "load") ?? "undefined"}, ${loaded(at, `${stem}.server`)}>`;
  /** @type {(own: (at: string) => string, at: string) => string} */
  const inherited = (own, at) => (at.length > app.length ? `Merged<${inherited(own, dirname(at))}, ${own(at)}>` : "{}");

  const parameters = [...dir.slice(app.length).matchAll(/\[(\[)?(?:\.\.\.)?(\w+)(?:=\w+)?\]/g)];
  const params = `{ ${parameters.map(([, isOptional, name]) => `"${name}"${isOptional ? "?" : ""}: string`).join("; ")} }`;
  /** @type {(kind: string, above: string, own: string) => string} */
  const typesOf = (kind, above, own) => {
    const stem = `+${kind.toLowerCase()}`;
    const [serverParent, parent] = [
      inherited((at) => loaded(at, "+layout.server"), above),
      inherited((at) => data(at, "+layout"), above),
    ];
    return `
export type ${kind}ServerData = ${loaded(dir, `${stem}.server`)};
export type ${kind}Data = Merged<${parent}, ${data(dir, stem)}>;
export type ${kind}ServerLoad<Output extends Shape = Shape> = Kit.ServerLoad<${own}, ${serverParent}, Output, any>;
export type ${kind}Load<Output extends Shape = Shape> = Kit.Load<${own}, ${kind}ServerData, ${parent}, Output, any>;
export type ${kind}ServerLoadEvent = Parameters<${kind}ServerLoad>[0];
export type ${kind}LoadEvent = Parameters<${kind}Load>[0];`;
  };
  return `import type * as Kit from "@sveltejs/kit";
type Shape = Record<string, any> | void;
type Present<T> = [Exclude<T, void>] extends [never] ? {} : Exclude<T, void>;
type KeysOf<T> = T extends unknown ? keyof T : never;
type Either<T, All = T> = T extends unknown ? T & { [Key in Exclude<KeysOf<All>, keyof T>]?: never } : never;
type Loaded<Load, Otherwise> = Load extends (...args: any) => infer Output ? Either<Present<Awaited<Output>>> : Otherwise;
type Merged<Above, Own> = Omit<Above, keyof Own> & Own;
export type RouteParams = ${params};
export type LayoutParams = RouteParams & Partial<Record<string, string>>;
${typesOf("Page", dir, "RouteParams")}
${typesOf("Layout", dirname(dir), "LayoutParams")}
type OwnActions = ${exportOf(dir, "+page.server", "actions") ?? "undefined"};
export type ActionData = (OwnActions extends Record<string, (...args: any) => any> ? Kit.AwaitedActions<OwnActions> : never) | null;
export type Action<Output extends Shape = Shape> = Kit.Action<RouteParams, Output, any>;
export type Actions<Output extends Shape = Shape> = Kit.Actions<RouteParams, Output, any>;
export type SubmitFunction = Kit.SubmitFunction;
export type RequestEvent = Kit.RequestEvent<RouteParams, any>;
export type RequestHandler = Kit.RequestHandler<RouteParams, any>;
export type EntryGenerator = () => RouteParams[] | Promise<RouteParams[]>;
export type Snapshot<T = any> = Kit.Snapshot<T>;
export type PageProps = { params: RouteParams; data: PageData; form: ActionData };
export type LayoutProps = { params: LayoutParams; data: LayoutData; children: import("svelte").Snippet };
`;
}

/**
 * Svelte's own tools give the parameters of a route's or a hook's exports their types, so none is an implicit `any`.
 * @param {Surroundings["ts"]} ts
 * @param {TS.Diagnostic} diagnostic
 */
export function isTypedByKit(ts, { code, file, start = 0 }) {
  if (!IMPLICIT_ANY.includes(code) || !file) return false;
  if (!/\/(?:\+(?:page|layout|server)|hooks|params\/\w+)(?:\.server|\.client)?\.[jt]s$/.test(file.fileName))
    return false;
  const statement = file.statements.find((one) => start < one.end);
  return statement !== undefined && ts.canHaveModifiers(statement) && statement.getText(file).startsWith("export");
}
