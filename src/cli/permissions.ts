// The one definition of what Deno lets the scaler do: for the tasks, the installed command, the image and the binary.
import { dirname, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { WORKER_URL } from "../../workers/url.ts";
import { formatPattern, patternOf } from "../grid/hosts.ts";
import { reachableHosts } from "../grid/target.ts";
import type { Address } from "../net/listen.ts";
import { type CommandLine, scalerOf } from "./command_line.ts";
import { filesOf, type Setting, SETTINGS, type Settings } from "./settings.ts";

/** `true` is all of a kind. Nothing ever has write, run, sys or FFI. */
export interface Permissions {
  readonly net: string[] | true;
  readonly read: string[] | true;
}

/** For the image and the binary, whose hosts and files are not known until they start. */
export const GENERAL: Permissions = { net: true, read: true };

export const VARIABLES: string[] = Object.values<Setting>(SETTINGS).flatMap(({ variables }) => variables);

/** These keep the scaler inside 128 MiB. */
const V8_FLAGS = [
  // Without this a round of polls takes a fifth less CPU, but under load the scaler takes 20 MiB more.
  "--optimize-for-size",
  // Otherwise each heap grows to 34 MB before it is first collected.
  "--initial-old-space-size=8",
  // Compiler threads keep the memory that they have used.
  "--no-concurrent-recompilation",
  // The heap would grow while the collector waits for a busy Worker to run its tasks.
  "--no-incremental-marking-task",
  // Each full collection discards much optimised code, so V8's slowest compiler never pays off.
  "--no-turbofan",
];

export const RUNTIME_FLAGS: string[] = ["--no-prompt", `--v8-flags=${V8_FLAGS.join(",")}`];

/** Run from its sources, the scaler must be able to read them to start a Worker. Built, it needs nothing. */
export const SOURCES: string[] = WORKER_URL.protocol === "file:"
  ? ["../src", "."].map((folder) => relative(".", fileURLToPath(new URL(folder, WORKER_URL))) || ".")
  : [];

/** The least that this command line needs. */
export function permissionsFor(line: CommandLine): Permissions {
  switch (line.command) {
    case "serve": {
      const { settings } = line;
      return { net: hostsOf(settings), read: [...SOURCES, ...filesOf(settings)] };
    }
    case "explain": {
      const { settings, args: { flags } } = line;
      const files = ["file", "snapshot"].flatMap((flag) => flags.get(flag) ?? []).filter((path) =>
        path && path !== "-"
      );
      const gridUrl = line.url ?? settings.gridUrl;
      const grids = flags.has("snapshot") ? [] : hostsOf({ ...settings, gridUrl }, []);
      const scaler = scalerOf(line.args);
      const net = scaler ? [formatPattern(patternOf(scaler.url))] : grids;
      return { net, read: [...files, ...filesOf(settings)] };
    }
    case "demo":
      return { net: ["127.0.0.1"], read: SOURCES };
    default:
      return { net: [], read: [] };
  }
}

export function denoFlags({ net, read }: Permissions): string[] {
  return [
    ...RUNTIME_FLAGS,
    "--unstable-worker-options",
    ...allow("env", VARIABLES),
    // Libraries look at variables of their own. To them, those are now unset.
    "--ignore-env",
    ...allow("net", net),
    ...allow("read", read === true || read.map(nameable)),
  ];
}

/** The same as a configuration file, for `deno run --config=FILE -P`. A flag beside it narrows that kind. */
export function permissionConfig({ net, read }: Permissions): unknown {
  const permissions = { net, read, env: { allow: VARIABLES, ignore: true } };
  return { lock: false, unstable: ["worker-options"], permissions: { default: permissions } };
}

/** The Grids that may be queried, the proxies and the addresses to listen on; or any host. */
function hostsOf(
  settings: Settings,
  listeners = [settings.listenAddress, settings.httpAddress],
): string[] | true {
  const grids = reachableHosts(settings);
  if (!grids) return true;
  const proxies = [settings.httpProxy, settings.httpsProxy].flatMap((proxy) =>
    proxy ? patternOf(proxy.url) : []
  );
  return [...[...grids, ...proxies].map(formatPattern), ...listeners.flatMap(bindings)];
}

function bindings(address: Address | undefined): string[] {
  if (!address) return [];
  return (address.host ? [address.host] : ["[::]", "0.0.0.0"]).map((host) => `${host}:${address.port}`);
}

function allow(kind: string, granted: string[] | true): string[] {
  if (granted === true) return [`--allow-${kind}`];
  return granted.length > 0 ? [`--allow-${kind}=${[...new Set(granted)].join(",")}`] : [];
}

/** A comma would end the path, and a newline the flag, so such a path is granted from the folder above. */
function nameable(path: string): string {
  return /[,\n]/.test(path) ? nameable(dirname(path)) : path;
}
