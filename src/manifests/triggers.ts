import { ScalerError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { TRUE } from "../base/parsers.ts";
import { printable } from "../base/text.ts";
import { isObject } from "../counting/match/values.ts";
import type { Manifest } from "../diagnosis/cluster/facts.ts";
import type { Metadata } from "../keda/protocol.ts";
import { TRIGGER_KEYS } from "../keda/trigger.ts";
import { at, choice, list, mapping, text } from "./objects.ts";
import { recognizer } from "./recognition.ts";
import { resourceReader } from "./resources.ts";

const TYPES = ["selenium-grid", "external", "external-push"] as const;
/** The Grid's address and credentials, for which `--url` and the `SE_*` variables stand in. */
export const ACCESS_KEYS = ["url", "authType", "username", "password", "accessToken"];

/**
 * The Selenium triggers of the ScaledJobs and ScaledObjects. Of two objects with one name the last counts.
 *
 * @param now When the objects were listed. By default it is the latest time that they name.
 * @throws {ScalerError} only if there are too many.
 */
export function findTriggers(objects: unknown[], now?: number): Manifest[] {
  const byId = new Map(objects.map((object, i) => [idOf(object, i), object]));
  const resourceOf = resourceReader([...byId.values()], now);
  const candidates = [...byId.values()].flatMap((object) => {
    const resource = resourceOf(object);
    if (!resource) return [];
    return list(object, "spec", "triggers").flatMap((trigger, i, all) => {
      const type = choice(TYPES, text(trigger, "type"));
      return type
        ? { trigger, object, type, resource, suffix: all.length > 1 ? `[${text(trigger, "name") || i}]` : "" }
        : [];
    });
  });
  const isOurs = recognizer(
    candidates.filter(({ type }) => type !== "selenium-grid").map(({ trigger }) => trigger),
  );
  const found = candidates.filter(({ type, trigger }) => type === "selenium-grid" || isOurs(trigger));
  if (found.length > LIMITS.triggers) {
    const excess = `${found.length} Selenium triggers are more than the limit of ${LIMITS.triggers}`;
    throw new ScalerError("limit", `${excess}; give only those of one Grid`);
  }

  return found.map(({ trigger, object, type, resource, suffix }) => {
    const { namespace, name } = resource;
    const strings = Object.entries(mapping(trigger, "metadata")).filter(([, it]) => typeof it === "string");
    return {
      name: printable((namespace && `${namespace}/`) + name + suffix, 120),
      metadata: Object.fromEntries(strings) as Metadata,
      problem: problemOf(trigger, type),
      isBuiltIn: type === "selenium-grid",
      resource,
      metricType: printable(text(trigger, "metricType")),
      formula: overridingFormula(object, text(trigger, "name")),
      lostCredentials: type === "external" ? lostCredentials(trigger, namespace, byId) : undefined,
    };
  });
}

/** An object without a name is told from the others by its place. */
function idOf(object: unknown, place: number): string {
  const name = text(object, "metadata", "name") || `#${place}`;
  return `${text(object, "kind")}/${text(object, "metadata", "namespace")}/${name}`;
}

function problemOf(trigger: unknown, type: string): string | undefined {
  if (type === "external-push") return "the scaler does not push; set type: external";
  if (!isObject(at(trigger, "metadata"))) {
    return "metadata must hold the trigger's keys; write them as key: value, indented under it";
  }
  for (const [key, value] of Object.entries(mapping(trigger, "metadata"))) {
    const isText = value === null || typeof value === "string";
    if (isText && key !== "authenticationRef") continue;
    return TRIGGER_KEYS.includes(key)
      ? `${key} must be a string; put it in quotes`
      : `${printable(key)} is a block indented into metadata, which holds only strings; move it out${
        key === "authenticationRef" ? ", level with metadata" : ""
      }`;
  }
  if (type === "external" && !text(trigger, "metadata", "scalerAddress")) {
    return "there is no scalerAddress, so KEDA calls no scaler; set it to the scaler's Service and port";
  }
}

/** A formula can be trusted if it only adds to the trigger or takes a maximum with it, and has the target 1. */
function overridingFormula(object: unknown, trigger: string): string | undefined {
  const modifiers = at(object, "spec", "advanced", "scalingModifiers");
  const formula = text(modifiers, "formula");
  const terms = formula.split(/\b(?:max|float)\(|[\s+,)]/);
  const isSafe = terms.every((term) => /^[\w.]*$/.test(term) && !/^(?:if|and|or)$/.test(term)) &&
    trigger !== "" && terms.includes(trigger) && Number(text(modifiers, "target")) === 1;
  return formula && !isSafe ? printable(formula, 200) : undefined;
}

function lostCredentials(
  trigger: unknown,
  namespace: string,
  byId: Map<string, unknown>,
): Manifest["lostCredentials"] {
  const name = text(trigger, "authenticationRef", "name");
  const kind = text(trigger, "authenticationRef", "kind") || "TriggerAuthentication";
  const authentication = byId.get(`${kind}/${kind.startsWith("Cluster") ? "" : namespace}/${name}`);
  // Every source of a TriggerAuthentication lists `{parameter}` entries, either itself or under `secrets`.
  const given = Object.values(mapping(authentication, "spec"))
    .flatMap((source) => [...list(source), ...list(source, "secrets")]).map((it) => text(it, "parameter"));
  const parameters = authentication ? ACCESS_KEYS.filter((key) => given.includes(key)) : undefined;
  // One that is not in the input is taken for KEDA's TLS to the scaler only if the trigger turns that on.
  const isForTls = parameters ? parameters.length === 0 : TRUE.test(text(trigger, "metadata", "enableTLS"));
  return name && !isForTls ? { name: printable(name), parameters } : undefined;
}
