// Puts capabilities and times into words. All of it is printable, and holds no secret.
import { listed, plural, printable } from "../base/text.ts";
import { type Capabilities, DOWNLOADS, isPlatformVersion } from "../counting/match/capabilities.ts";
import type { Trigger } from "../counting/match/trigger.ts";
import { type SeenNodes, sizeOf } from "../counting/offer/offers.ts";
import { display, type Encoded } from "../counting/match/values.ts";

const MAX_DIFFERENCES = 8;
const HIDDEN = "(value hidden)";

/** The requests or Nodes that a symptom is about. */
export interface About {
  /** At least one. Several differ only in the values of extra keys, as the requests of two teams do. */
  readonly kinds: readonly Capabilities[];
  /** The keys that matter. With `pool`, they are those in which the two differ. */
  readonly keys: readonly string[];
  readonly pool?: Capabilities;
  /** Where `pool` was read. */
  readonly where?: "in the trigger" | "in the pool" | "on its Nodes";
}

/** A capability, with its value in a request or on a Node, and in the pool. Null means not set. */
export interface Difference {
  readonly field: string;
  readonly theirs: string | null;
  readonly pool: string | null;
}

/** `chrome, version 131.0, platform linux; 4 sessions on a Node`. */
export function describeOffer({ stereotype }: Trigger, seen: SeenNodes | undefined): string {
  const written = { kinds: [{ ...stereotype, downloads: false }], keys: [...stereotype.extras.keys()] };
  if (!seen) return `${describeKinds(written)} (no Node seen lately)`;
  const kinds = new Set(seen.stereotypes.map((kind) => describeKinds({ kinds: [kind], keys: [] })));
  return `${[...kinds].join(" | ")}; ${plural(sizeOf(seen), "session")} on a Node`;
}

/** The browser, and then its version, platform, downloads and the extra keys that matter. */
export function describeKinds({ kinds, keys }: About, shownKey?: string): string {
  const { name, version, platform, downloads } = kinds[0]!;
  const extras = keys.slice(0, MAX_DIFFERENCES).map((key) => {
    const values = [...new Set(kinds.flatMap(({ extras }) => extras.get(key) ?? []))];
    const shown = values.map((value) => shownExtra(key, value, shownKey));
    const several = values.length > 1 && shown.includes(HIDDEN);
    return values.length > 0 &&
      `${key} ${several ? `(${values.length} different values, hidden)` : listed(shown)}`;
  });
  const fields = [
    version && `version ${version}`,
    platform && `platform ${platform}`,
    downloads && "downloads",
  ];
  return printable([name || "no browserName", ...fields, ...extras].filter(Boolean).join(", "), 200);
}

export function hidesValues(about: About, shownKey?: string): boolean {
  return about.keys.some((key) => about.kinds.some((kind) => shown(kind, key, shownKey) === HIDDEN));
}

export function differencesOf({ kinds, keys, pool }: About, shownKey?: string): Difference[] {
  return (pool ? keys : []).slice(0, MAX_DIFFERENCES).map((key) => (
    { field: printable(key), theirs: shown(kinds[0]!, key, shownKey), pool: shown(pool!, key, shownKey) }
  ));
}

/** A sentence for each, such as `platformName is "linux" in the request and not set in the trigger.` */
export function describeDifferences(differences: Difference[], here: string, there?: string): string[] {
  const said = (value: string | null): string => value === HIDDEN ? "set" : value ?? "not set";
  return differences.map(({ field, theirs, pool }) =>
    theirs === HIDDEN && pool === HIDDEN
      ? `${field} has one value ${here} and another ${there}.`
      : `${field} is ${said(theirs)} ${here} and ${said(pool)} ${there}.`
  );
}

/** `95 s`, `12 min` or `3 h`, rounded down. */
export function duration(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 2) return `${Math.floor(milliseconds / 1000)} s`;
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h`;
}

function shown(capabilities: Capabilities, key: string, shownKey?: string): string | null {
  if (key === DOWNLOADS) return String(capabilities.downloads);
  const { name, version, platform, extras } = capabilities;
  const fields = new Map([["browserName", name], ["browserVersion", version], ["platformName", platform]]);
  if (fields.has(key)) return fields.get(key) ? printable(JSON.stringify(fields.get(key))) : null;
  return extras.has(key) ? printable(shownExtra(key, extras.get(key)!, shownKey)) : null;
}

/** Any other text or object may be a token, or a proxy with its password. */
function shownExtra(key: string, value: Encoded, shownKey?: string): string {
  const isPublic = key === shownKey || isPlatformVersion(key) || /^(true|false|null|-?[\d.]+)$/.test(value);
  return isPublic ? display(value) : HIDDEN;
}
