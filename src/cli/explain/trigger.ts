// Reads a manifest's trigger with the server's own code.
import { asScalerError } from "../../base/errors.ts";
import type { Counting, Trigger } from "../../counting/match/trigger.ts";
import type { Manifest, WrittenTrigger } from "../../diagnosis/cluster/facts.ts";
import type { Metadata } from "../../keda/protocol.ts";
import { parseGrid, parseTrigger, TRIGGER_KEYS } from "../../keda/trigger.ts";
import { ACCESS_KEYS } from "../../manifests/triggers.ts";
import { strayKeysOf } from "./spelling.ts";

/** @param counting The scaler's default for the key of that name. */
export function readTrigger(manifest: Manifest, counting: Counting): WrittenTrigger {
  const { name, metadata, isBuiltIn } = manifest;
  function read(metadata: Metadata): Trigger {
    parseGrid(withoutVariables(metadata));
    return parseTrigger({ ...withoutVariables(metadata), ...isBuiltIn && { counting: "keda" } }, counting);
  }
  let { problem } = manifest;
  function attempt(metadata: Metadata): Trigger | undefined {
    try {
      return read(metadata);
    } catch (error) {
      problem ??= asScalerError(error).message;
    }
  }
  const trigger = attempt(metadata) ?? attempt({ browserName: metadata.browserName ?? "" }) ?? read({});
  const unknown = TRIGGER_KEYS.filter((key) => !ACCESS_KEYS.includes(key) && !metadata[key]?.trim())
    .map((key) => ({ key, variable: metadata[`${key}FromEnv`]?.trim() ?? "" }))
    .filter(({ variable }) => variable);
  const checked = { ...manifest, problem, unknown, strayKeys: strayKeysOf(metadata) };
  return { name, trigger, workload: manifest.resource?.workload, manifest: checked };
}

/** Until KEDA resolves it, a FromEnv value is a variable's name. */
export function withoutVariables(metadata: Metadata): Metadata {
  return Object.fromEntries(Object.entries(metadata).filter(([key]) => !key.endsWith("FromEnv")));
}
