import { parseUrl, type SplitUrl } from "../grid/url.ts";
import { parseNamed } from "../base/parsers.ts";
import { quoteInput } from "../base/text.ts";
import { type Arguments, type Flag, parseFlags, usage } from "./flags.ts";
import { type Environment, readSettings, type Setting, SETTINGS, type Settings } from "./settings.ts";

export type CommandLine =
  | { readonly command: "help" }
  | { readonly command: "version" }
  | { readonly command: "demo"; readonly serve: boolean }
  | { readonly command: "permissions"; readonly of: CommandLine | "general" }
  | { readonly command: "serve"; readonly settings: Settings }
  | {
    readonly command: "explain";
    readonly settings: Settings;
    readonly args: Arguments;
    readonly url: SplitUrl | undefined;
  };

export const GENERAL_FLAGS: Record<string, Flag> = {
  help: { short: "h", help: "Print this help." },
  version: { help: "Print the version." },
};

export const EXPLAIN_FLAGS: Record<string, Flag> = {
  file: {
    short: "f",
    value: "FILE",
    help: "ScaledJobs and ScaledObjects, as YAML or JSON. Repeatable; - is stdin.",
  },
  url: { value: "URL", help: "The Grid's GraphQL URL, in place of the triggers' own." },
  snapshot: { value: "FILE", help: "A saved response of the Grid, in place of a query." },
  scaler: { value: "URL", help: "A running scaler's --http-address, which is asked in place of the Grid." },
  json: { help: "Print the report as JSON." },
};

const SETTING_FLAGS: Record<string, Flag> = Object.fromEntries(
  Object.values<Setting>(SETTINGS).flatMap((setting) => setting.flag ? [[setting.flag, setting]] : []),
);

const COMMANDS = {
  serve: SETTING_FLAGS,
  explain: { ...SETTING_FLAGS, ...EXPLAIN_FLAGS },
  demo: { serve: { help: "Stay up, and serve the status page on loopback." } },
};

/** With no command, the program serves. */
export function parseCommandLine(words: string[], environment: Environment): CommandLine {
  if (words[0] === "permissions") {
    return {
      command: "permissions",
      of: words[1] === "--general" ? "general" : parseCommandLine(words.slice(1), environment),
    };
  }
  const named = Object.hasOwn(COMMANDS, words[0] ?? "");
  const command = named ? words[0] as keyof typeof COMMANDS : "serve";
  const args = parseFlags(words.slice(named ? 1 : 0), { ...GENERAL_FLAGS, ...COMMANDS[command] });
  if (args.flags.has("help")) return { command: "help" };
  if (args.flags.has("version")) return { command: "version" };
  if (command !== "explain" && args.words[0] !== undefined) {
    throw usage(`unknown command ${quoteInput(args.words[0])}`);
  }
  if (command === "demo") return { command, serve: args.flags.has("serve") };
  const settings = readSettings(args.flags, environment);
  if (command === "serve") return { command, settings };
  return { command, settings, args, url: parseNamed("--url", args.flags.get("url")?.at(-1), parseUrl) };
}

/** The running scaler that `explain` is to ask, if any. */
export function scalerOf({ flags }: Arguments): SplitUrl | undefined {
  return parseNamed(
    "--scaler",
    flags.get("scaler")?.at(-1),
    (text) => parseUrl(text, "http://localhost:9090"),
  );
}
