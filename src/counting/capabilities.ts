import { LIMITS } from "../base/limits.ts";
import { display, encode, type Encoded } from "./values.ts";

export const DOWNLOADS = "se:downloadsEnabled";
const FURTHER_KEY = /\n"(?!(?:browserName|browserVersion|platformName|se:downloadsEnabled)")[^\t]*/g;

/** What matching needs of a queued request or a slot's stereotype. */
export interface Capabilities {
  /**
   * Every kept key, as a line of `"key"<tab><encoded value>` between newlines; empty only if there was no key
   * at all. One string takes a fraction of an object's memory, and tells like capabilities from unlike.
   */
  readonly members: string;
  /** These three are empty when absent, and text whatever their type, as the Grid reads them. */
  readonly name: string;
  readonly version: string;
  readonly platform: string;
  readonly downloads: boolean;
}

/** Keys that only a browser's driver reads. They hold the bulk of a request, and whatever names a test. */
export function isVendorKey(key: string): boolean {
  return key.startsWith("se:") || key.startsWith("goog:") || key.startsWith("moz:") || key.startsWith("ms:");
}

export function isKept(key: string): boolean {
  return !isVendorKey(key) || key === DOWNLOADS || key.includes("platformVersion");
}

export function membersOf(source: Record<string, unknown>): string {
  let members = "";
  for (const key in source) {
    members ||= "\n";
    if (isKept(key)) members += `${JSON.stringify(key)}\t${encode(source[key])}\n`;
  }
  return members;
}

export function capabilitiesOf(source: Record<string, unknown>): Capabilities {
  return {
    members: membersOf(source),
    name: textOf(source.browserName),
    version: textOf(source.browserVersion),
    platform: textOf(source.platformName),
    downloads: readsAsTrue(source[DOWNLOADS]),
  };
}

/** The value of a kept key. */
export function member({ members }: Capabilities, key: string): Encoded | undefined {
  const prefix = `\n${JSON.stringify(key)}\t`;
  const at = members.indexOf(prefix);
  if (at < 0) return undefined;
  return members.slice(at + prefix.length, members.indexOf("\n", at + 1));
}

/** The kept keys other than the name, version, platform and downloads flag. */
export function furtherKeysOf({ members }: Capabilities): string[] {
  return members.match(FURTHER_KEY)?.map((key) => JSON.parse(key)) ?? [];
}

function readsAsTrue(value: unknown): boolean {
  return value === true || (typeof value === "string" && value.toLowerCase() === "true");
}

function textOf(value: unknown): string {
  if (value === undefined || value === null) return "";
  const text = typeof value === "string" ? value : display(encode(value));
  // A trigger's values are trimmed, so none of them equals this or starts with it.
  return text.length > LIMITS.name ? " (too long)" : text;
}
