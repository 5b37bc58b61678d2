// Tells this scaler's triggers from those of the other external scalers that a cluster may hold.
import { distance } from "fastest-levenshtein";
import { GRID_KEYS, POOL_KEYS } from "../../keda/trigger.ts";
import { mapping, text } from "./objects.ts";

export const OUR_KEYS: string[] = [...Object.keys(GRID_KEYS), ...Object.keys(POOL_KEYS)];

/** Keys that any scaler might have. */
const COMMON_KEYS = ["activationThreshold", "capabilities", "counting"];
const TELLING_KEYS = ["browser", ...Object.keys(POOL_KEYS)]
  .filter((key) => !COMMON_KEYS.includes(key)).map(spelling);
const EXPECTED_KEYS = [...OUR_KEYS, "scalerAddress", "enableTLS"].map(spelling);

/** Gives a test of whether an external trigger is meant for this scaler, given all the external triggers. */
export function recognizer(triggers: unknown[]): (trigger: unknown) => boolean {
  const evident = new Set(triggers.filter(isEvidentlyOurs));
  const addresses = new Set([...evident].map(addressOf).filter((address) => address));
  return (trigger) => evident.has(trigger) || addresses.has(addressOf(trigger)) && hasOnlyOurKeys(trigger);
}

function isEvidentlyOurs(trigger: unknown): boolean {
  // Only the Service's own name counts: other scalers may live in a namespace called selenium.
  if (addressOf(trigger).split(".", 1)[0]!.includes("selenium")) return true;
  return keysOf(trigger).some((key) => TELLING_KEYS.some((telling) => isNear(key, telling))) ||
    text(trigger, "metadata", "url").includes("graphql") && hasOnlyOurKeys(trigger);
}

function hasOnlyOurKeys(trigger: unknown): boolean {
  return keysOf(trigger).every((key) => EXPECTED_KEYS.includes(key));
}

function keysOf(trigger: unknown): string[] {
  return Object.keys(mapping(trigger, "metadata")).map(spelling);
}

function addressOf(trigger: unknown): string {
  return text(trigger, "metadata", "scalerAddress").toLowerCase();
}

/** A trigger whose keys are misspelt is the very one that needs explaining. */
function isNear(key: string, known: string): boolean {
  return Math.abs(key.length - known.length) <= 2 && distance(key, known) <= (known.length > 8 ? 2 : 0);
}

function spelling(key: string): string {
  return key.toLowerCase().replace(/[^a-z]/g, "").replace(/fromenv$/, "");
}
