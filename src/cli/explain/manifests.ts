import { FAILSAFE_SCHEMA, loadAll, mergeTag, nullCoreTag, YAMLException } from "js-yaml";
import { isObject } from "../../counting/values.ts";
import { ScalerError } from "../../base/errors.ts";
import type { Metadata } from "../../keda/protocol.ts";
import { POOL_KEYS } from "../../keda/trigger.ts";
import { printable } from "../../base/text.ts";

const KINDS = ["ScaledJob", "ScaledObject"] as const;

/** A trigger as its owner wrote it. */
export interface Declared {
  readonly name: string;
  readonly metadata: Metadata;
  /** Undefined for a trigger from the command line. */
  readonly resource?: {
    readonly id: string;
    readonly kind: typeof KINDS[number];
    readonly strategy: string;
  };
  /** The `authenticationRef` of an external trigger, and its parameters if the input holds it. */
  readonly authentication?: { readonly name: string; readonly parameters: string[] | undefined };
}

/** Numbers and booleans stay as they were typed: the version 131.0 is not the version 131. */
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

/** The Kubernetes objects in YAML or JSON text, with lists unpacked. */
export function parseObjects(text: string): unknown[] {
  try {
    return loadAll(text, { schema: SCHEMA, json: true }).flatMap(unpacked);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The whole message quotes the lines around, and `helm template` prints Secrets.
    const where = error.mark ? ` at line ${error.mark.line + 1}` : "";
    throw new ScalerError("invalid", `is not YAML or JSON: ${printable(error.reason)}${where}`);
  }
}

/** The Selenium triggers of the ScaledJobs and ScaledObjects. Of two objects with one name the last counts. */
export function findTriggers(objects: unknown[]): Declared[] {
  const byId = new Map(
    objects.map((object, i) => [idOf(object, text(object, "metadata", "name") || i), object]),
  );
  return [...byId].flatMap(([id, object]) => {
    const kind = KINDS.find((kind) => kind.toLowerCase() === text(object, "kind").toLowerCase());
    if (!kind) return [];
    const namespace = text(object, "metadata", "namespace");
    const name = (namespace && `${namespace}/`) + (text(object, "metadata", "name") || kind);
    const strategy = text(object, "spec", "scalingStrategy", "strategy").toLowerCase() || "default";
    const triggers = list(object, "spec", "triggers");
    return triggers.filter(isSeleniumTrigger).map((trigger): Declared => {
      const suffix = triggers.length > 1 ? `[${text(trigger, "name") || triggers.indexOf(trigger)}]` : "";
      const label = printable(name + suffix, 120);
      const reference = text(trigger, "type").toLowerCase() === "external" &&
        text(trigger, "authenticationRef", "name");
      const referred = text(trigger, "authenticationRef", "kind") || "TriggerAuthentication";
      const found = byId.get(`${referred}/${referred.startsWith("Cluster") ? "" : namespace}/${reference}`);
      return {
        name: label,
        metadata: metadataOf(trigger, label),
        resource: { id, kind, strategy },
        ...reference && { authentication: { name: printable(reference), parameters: parametersOf(found) } },
      };
    });
  });
}

function unpacked(document: unknown): unknown[] {
  if (Array.isArray(document)) return document;
  return Array.isArray(at(document, "items")) ? list(document, "items") : [document];
}

function idOf(object: unknown, name: string | number): string {
  return `${text(object, "kind")}/${text(object, "metadata", "namespace")}/${name}`;
}

/** A cluster may hold other external scalers' triggers too. */
function isSeleniumTrigger(trigger: unknown): boolean {
  const type = text(trigger, "type").toLowerCase();
  if (type !== "external") return type === "selenium-grid";
  const keys = Object.keys(at(trigger, "metadata") ?? {});
  return /selenium|grid/i.test(text(trigger, "metadata", "scalerAddress")) ||
    /graphql/.test(text(trigger, "metadata", "url")) ||
    keys.some((key) =>
      /browser/i.test(key) || key !== "activationThreshold" && Object.hasOwn(POOL_KEYS, key)
    );
}

function metadataOf(trigger: unknown, name: string): Metadata {
  const metadata = at(trigger, "metadata");
  const entries = Object.entries(isObject(metadata) ? metadata : {}).filter(([, value]) => value !== null);
  const nested = entries.find(([, value]) => typeof value !== "string");
  if (nested) {
    throw new ScalerError("invalid", `${name}: ${printable(nested[0])} must be a string; put it in quotes`);
  }
  return Object.fromEntries(entries) as Metadata;
}

/** Every source of a TriggerAuthentication lists `{parameter}` entries, either itself or under `secrets`. */
function parametersOf(authentication: unknown): string[] | undefined {
  if (authentication === undefined) return undefined;
  return Object.values(at(authentication, "spec") ?? {})
    .flatMap((source) => [...list(source), ...list(source, "secrets")])
    .map((entry) => text(entry, "parameter"));
}

function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => isObject(parent) ? parent[key] : undefined, value);
}

function text(value: unknown, ...path: string[]): string {
  const found = at(value, ...path);
  return typeof found === "string" ? found.trim() : "";
}

function list(value: unknown, ...path: string[]): unknown[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}
