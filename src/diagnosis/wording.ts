// Puts capabilities into words.
import { plural, printable } from "../base/text.ts";
import { type Capabilities, DOWNLOADS } from "../counting/capabilities.ts";
import type { Offer } from "../counting/offers.ts";
import { display } from "../counting/values.ts";
import type { Difference } from "./finding.ts";

/** `chrome, version 131.0, platform linux; 4 sessions on a Node`. It is printable. */
export function describeOffer({ source, stereotypes, size }: Offer): string {
  // A trigger's offer has one stereotype for each spelling of its browser, and one of them says it all.
  if (source === "trigger") {
    return `${subjectOf({ ...stereotypes[0]!, downloads: false })} (no Node seen yet)`;
  }
  const kinds = new Set(stereotypes.map((stereotype) => subjectOf(stereotype, [])));
  return `${[...kinds].join(" | ")}; ${plural(size, "session")} on a Node`;
}

export function differencesOf(keys: string[], theirs: Capabilities, pool: Capabilities): Difference[] {
  return keys.slice(0, 8).map((key) => ({
    field: printable(key),
    theirs: shown(theirs, key),
    pool: shown(pool, key),
  }));
}

/** `platformName is "linux" in the request and not set in the trigger`. */
export function describeDifferences(differences: Difference[], theirs: string, pool: string): string {
  return differences
    .map((each) =>
      `${each.field} is ${each.theirs ?? "not set"} ${theirs} and ${each.pool ?? "not set"} ${pool}`
    )
    .join("; ");
}

/** `have the tests ask for platformName "linux"`. */
export function adviceToTests(differences: Difference[]): string {
  const changes = differences.map(({ field, pool }) =>
    pool === null || field === DOWNLOADS ? `leave out ${field}` : `ask for ${field} ${pool}`
  );
  return `have the tests ${changes.join(" and ")}`;
}

/** Tells kinds of capabilities apart: by browser, version, platform, downloads and these further keys. */
export function kindOf(
  capabilities: Capabilities,
  keys: Iterable<string> = capabilities.further.keys(),
): string {
  const parts = [capabilities.name || "no browserName"];
  if (capabilities.version) parts.push(`version ${capabilities.version}`);
  if (capabilities.platform) parts.push(`platform ${capabilities.platform}`);
  if (capabilities.downloads) parts.push("downloads");
  for (const key of keys) {
    const value = capabilities.further.get(key);
    if (value !== undefined) parts.push(`${key} ${display(value)}`);
  }
  return parts.join(", ");
}

export function subjectOf(capabilities: Capabilities, keys?: Iterable<string>): string {
  return printable(kindOf(capabilities, keys), 200);
}

function shown(capabilities: Capabilities, key: string): string | null {
  if (key === DOWNLOADS) return String(capabilities.downloads);
  const fields = {
    browserName: capabilities.name,
    browserVersion: capabilities.version,
    platformName: capabilities.platform,
  };
  if (Object.hasOwn(fields, key)) return printable(JSON.stringify(fields[key as keyof typeof fields]));
  const value = capabilities.further.get(key);
  return value === undefined ? null : printable(display(value));
}
