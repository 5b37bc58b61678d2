import { type Capabilities, DOWNLOADS, keysOf, member } from "./capabilities.ts";
import { gridPlatform } from "./platforms.ts";
import { type Encoded, looselyEqual } from "./values.ts";

const OWN_RULE = new Set(["browserName", "browserVersion", "platformName", DOWNLOADS]);
/** The Grid leaves extension keys that contain these to the driver. */
const OPTIONS = /options/i;
const VENDOR = /(?:goog|moz|ms|safari|se):/;
const APP_KEYS = ["appium:app", "appium:appPackage", "appium:bundleId"];

/** The keys on which the Grid's own matcher refuses this slot to this request: none if it would run there. */
export function gridDifferences(slot: Capabilities, request: Capabilities): string[] {
  if (request.members === "") return ["browserName"];
  const keys: string[] = [];
  if (!namesApp(request)) {
    if (request.name !== "" && request.name !== slot.name) keys.push("browserName");
    if (!versionFits(slot.version, request.version)) keys.push("browserVersion");
  }
  if (!platformFits(slot, request)) keys.push("platformName");
  if (request.downloads && !slot.downloads) keys.push(DOWNLOADS);
  // Only keys that both have can differ, but for platformVersion; so the shorter list will do.
  const shorter = request.members.includes("platformVersion") || request.members.length < slot.members.length
    ? request
    : slot;
  for (const key of keysOf(shorter)) {
    if (OWN_RULE.has(key)) continue;
    const requested = present(request, key);
    if (requested === undefined) continue;
    if (key.includes("platformVersion")) {
      if (requested !== present(slot, key)) keys.push(key);
    } else if (!key.includes(":") || !OPTIONS.test(key) && !VENDOR.test(key)) {
      const offered = present(slot, key);
      if (offered !== undefined && !looselyEqual(requested, offered)) keys.push(key);
    }
  }
  return keys;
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
  if (offered === "") return false;
  const offeredParts = versionParts(offered);
  return versionParts(requested).every((part, i) => part === (offeredParts[i] ?? "0"));
}

function versionParts(version: string): string[] {
  return version.toLowerCase().split(".").map((part) => part.replace(/^0+(?=\d+$)/, ""));
}

function platformFits(slot: Capabilities, request: Capabilities): boolean {
  const [offered, requested] = [slot, request].map((capabilities) =>
    present(capabilities, "platformName") === undefined ? undefined : gridPlatform(capabilities.platform)
  );
  if (requested === undefined) return true;
  return offered !== undefined && ["any", offered.name, offered.family].includes(requested.name);
}
