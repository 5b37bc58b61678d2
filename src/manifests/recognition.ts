// Tells this scaler's triggers from those of the other external scalers that a cluster may hold.
import { distance } from "fastest-levenshtein";
import { POOL_KEYS, TRIGGER_KEYS } from "../keda/trigger.ts";
import { at, list, mapping, text } from "./objects.ts";

/** Keys that any scaler might have. */
const COMMON_KEYS = ["activationThreshold", "capabilities", "counting", "priority", "maxNodes"];
const SELENIUM_KEYS = ["browser", ...Object.keys(POOL_KEYS)]
  .filter((key) => !COMMON_KEYS.includes(key)).map(spelling);
const EXPECTED_KEYS = [...TRIGGER_KEYS, "scalerAddress", "enableTLS"].map(spelling);

/** Top-level keys of the values of docker-selenium's chart, and of a chart that depends on it. */
const CHART_VALUES = [
  "autoscaling",
  "chromeNode",
  "firefoxNode",
  "edgeNode",
  "global",
  "hub",
  "selenium-grid",
];

/** Why objects that hold none of this scaler's triggers may not, after a semicolon. */
export function hintFor(objects: unknown[]): string {
  if (objects.length === 0) return "; the input is empty";
  if (objects.some((it) => ["HelmRelease", "Application"].includes(text(it, "kind")))) {
    return "; a HelmRelease or an Argo CD Application only names a chart and its values, so pipe in the output " +
      "of kubectl get scaledjobs,scaledobjects,deployments,jobs,pods,resourcequotas,limitranges -o yaml with -f -";
  }
  if (objects.some((it) => !at(it, "kind") && CHART_VALUES.some((key) => at(it, key)))) {
    return "; these look like Helm values, so pipe in the output of helm template RELEASE CHART -f VALUES with -f -";
  }
  return objects.flatMap((it) => list(it, "spec", "triggers")).some(addressOf)
    ? "; its external triggers have no browserName, and keys that this scaler lacks, so they are another scaler's"
    : "";
}

/** Gives a test of whether an external trigger is meant for this scaler, given all the external triggers. */
export function recognizer(triggers: unknown[]): (trigger: unknown) => boolean {
  const evident = new Set(triggers.filter(isEvidentlyOurs));
  const addresses = new Set([...evident].map(addressOf).filter((address) => address));
  return (trigger) => evident.has(trigger) || addresses.has(addressOf(trigger)) && hasOnlyOurKeys(trigger);
}

function isEvidentlyOurs(trigger: unknown): boolean {
  // Only the Service's own name counts: other scalers may live in a namespace called selenium.
  const service = addressOf(trigger).split(".", 1)[0]!;
  const isForGrid = service.includes("selenium") || text(trigger, "metadata", "url").includes("graphql");
  return service.includes("selenium-grid-scaler") || isForGrid && hasOnlyOurKeys(trigger) ||
    keysOf(trigger).some((key) => SELENIUM_KEYS.some((known) => isNear(key, known)));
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
