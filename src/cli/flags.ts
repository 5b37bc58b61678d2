import { parseArgs } from "node:util";
import { ScalerError } from "../base/errors.ts";
import { quoteInput } from "../base/text.ts";

export interface Flag {
  /** What its value is, for the help. A flag without one is a switch. */
  readonly value?: string;
  readonly short?: string;
  readonly help: string;
}

export interface Arguments {
  /** Each flag's values, in order. A switch has an empty one. */
  readonly flags: Map<string, string[]>;
  readonly words: string[];
}

/** As in Go, a flag has one dash or two, and its value follows `=` or a space. */
export function parseFlags(args: string[], known: Record<string, Flag>): Arguments {
  const options = Object.fromEntries(
    Object.entries(known).map(([name, { value, short }]) => [
      name,
      { type: value ? "string" as const : "boolean" as const, ...short && { short } },
    ]),
  );
  const longForm = (arg: string): string =>
    arg.replace(/^-([a-z][\w-]+|[a-z](?==))/, (_, name) => `--${nameOf(name)}`);
  const nameOf = (typed: string): string =>
    Object.keys(known).find((name) => known[name]!.short === typed) ?? typed;
  const { tokens } = parseArgs({ args: args.map(longForm), options, strict: false, tokens: true });

  const parsed: Arguments = { flags: new Map(), words: [] };
  for (const token of tokens) {
    if (token.kind === "positional") parsed.words.push(token.value);
    if (token.kind !== "option") continue;
    const { name, rawName, value, inlineValue } = token;
    if (!Object.hasOwn(known, name)) throw usage(`unknown flag ${quoteInput(rawName)}`);
    if (!known[name]!.value && value !== undefined) throw usage(`${rawName} takes no value`);
    if (known[name]!.value && (value === undefined || !inlineValue && value.startsWith("--"))) {
      throw usage(`${rawName} needs a value`);
    }
    parsed.flags.getOrInsert(name, []).push(value ?? "");
  }
  return parsed;
}

export function usage(problem: string): ScalerError {
  return new ScalerError("invalid", `${problem}; see --help`);
}
