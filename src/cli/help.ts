import { EXPLAIN_FLAGS, GENERAL_FLAGS } from "./command_line.ts";
import type { Flag } from "./flags.ts";
import { type Setting, SETTINGS } from "./settings.ts";

export function help(): string {
  return `selenium-grid-scaler: a KEDA external scaler for Selenium Grid

Usage:
  selenium-grid-scaler [serve] [SETTING...]
      Answer KEDA's calls.
  selenium-grid-scaler explain [-f FILE]... [KEY=VALUE...] [--url URL | --snapshot FILE] [--json]
      Show each trigger's number, and why nothing is scaling. Exits 1 if it finds a fault.
  selenium-grid-scaler explain --scaler URL [-f FILE]... [--json]
      The same from a running scaler, which also knows what has lasted and who polls it.
  selenium-grid-scaler demo [--serve]
      Poll a built-in sample Grid. With --serve, stay up and serve its status page on loopback.
  selenium-grid-scaler permissions [--general | COMMAND LINE]
      Print the Deno flags that this command line needs, or that any may need.

Settings (a flag wins over its variable):
${Object.values<Setting>(SETTINGS).map(describeSetting).join("\n")}

Flags of explain, which takes the Grid's settings too:
${describeFlags(EXPLAIN_FLAGS)}

Flags of every command:
${describeFlags(GENERAL_FLAGS)}`;
}

function describeSetting({ flag, variables, value, help, default: fallback }: Setting): string {
  const names = [...flag ? [`--${flag} ${value}`] : [], `${variables[0]}=${value}`];
  return `  ${names.join(", ")}\n      ${help}${fallback ? ` Default: ${fallback}` : ""}`;
}

function describeFlags(flags: Record<string, Flag>): string {
  return Object.entries(flags)
    .map(([name, { short, value, help }]) =>
      `  ${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}\n      ${help}`
    )
    .join("\n");
}
