// The Grid's own rules for giving a slot to a request (its DefaultSlotMatcher).
import { type Capabilities, DOWNLOADS, furtherKeysOf, member } from "./capabilities.ts";
import { gridPlatform, type Platform } from "./platforms.ts";
import { type Encoded, looselyEqual } from "./values.ts";

const OWN_RULE = /^(?:browserName|browserVersion|platformName)$/i;
/** The Grid leaves extension keys that contain these to the driver. */
const OPTIONS = /options/i;
const VENDOR = /(?:goog|moz|ms|safari|se):/;
const APP_KEYS = ["appium:app", "appium:appPackage", "appium:bundleId"];

export function gridMatches(slot: Capabilities, request: Capabilities): boolean {
  // Most pairs part on these two, which spares them the cost of a generator.
  return hasName(slot, request) && hasVersion(slot, request) &&
    gridDifferences(slot, request).next().done === true;
}

/** The keys on which the Grid refuses this slot to this request. */
export function* gridDifferences(slot: Capabilities, request: Capabilities): Generator<string> {
  if (!hasName(slot, request)) yield "browserName";
  if (!hasVersion(slot, request)) yield "browserVersion";
  if (!platformFits(platformOf(slot), platformOf(request))) yield "platformName";
  if (request.downloads && !slot.downloads) yield DOWNLOADS;

  // Only keys that both have can differ, but for platformVersion; so the shorter list will do.
  const byRequest = request.members.includes("platformVersion") ||
    request.members.length < slot.members.length;
  for (const key of furtherKeysOf(byRequest ? request : slot)) {
    const [offered, requested] = [present(slot, key), present(request, key)];
    if (requested === undefined) continue;
    if (key.includes("platformVersion")) {
      if (requested !== offered) yield key;
    } else if (offered !== undefined && isCompared(key) && !looselyEqual(requested, offered)) {
      yield key;
    }
  }
}

function hasName(slot: Capabilities, request: Capabilities): boolean {
  return request.members !== "" && (request.name === "" || request.name === slot.name || namesApp(request));
}

function hasVersion(slot: Capabilities, request: Capabilities): boolean {
  return versionFits(slot.version, request.version) || namesApp(request);
}

function isCompared(key: string): boolean {
  return key.includes(":") ? !OPTIONS.test(key) && !VENDOR.test(key) : !OWN_RULE.test(key);
}

/** The Grid drops a capability whose value is null. */
function present(capabilities: Capabilities, key: string): Encoded | undefined {
  const value = member(capabilities, key);
  return value === "null" ? undefined : value;
}

function namesApp(request: Capabilities): boolean {
  return request.members.includes("appium:") &&
    APP_KEYS.some((key) => (present(request, key) ?? '""') !== '""');
}

function versionFits(offered: string, requested: string): boolean {
  if (requested === "" || requested === "stable") return true;
  // Most versions differ in their first number, which is far quicker to see.
  if (offered === "" || Math.abs(parseInt(offered) - parseInt(requested)) > 0) return false;
  const offeredParts = versionParts(offered);
  return versionParts(requested).every((part, i) => part === (offeredParts[i] ?? 0));
}

/** As Java reads them: empty parts at the end are dropped, and a number beyond an int equals nothing. */
function versionParts(version: string): (string | number)[] {
  const parts = version.toLowerCase().split(".");
  return parts.slice(0, parts.findLastIndex((part) => part !== "") + 1)
    .map((part) => !/^\d+$/.test(part) ? part : Number(part) < 2 ** 31 ? Number(part) : NaN);
}

/** An empty platform is `any`, but an absent or unknown one is none. */
function platformOf(capabilities: Capabilities): Platform | undefined {
  const absent = capabilities.platform === "" && present(capabilities, "platformName") === undefined;
  return absent ? undefined : gridPlatform(capabilities.platform);
}

function platformFits(offered: Platform | undefined, requested: Platform | undefined): boolean {
  if (requested === undefined) return true;
  return offered !== undefined && ["any", offered.name, offered.family].includes(requested.name);
}
