import type { Counting, Pool } from "../../counting/pool.ts";
import { within } from "../../base/errors.ts";
import type { GridRequest } from "../../grid/target.ts";
import { parseGrid, parsePool, TRIGGER_KEYS } from "../../keda/trigger.ts";
import type { Declared } from "./manifests.ts";

/** A declared trigger, read by the server's own code. */
export interface Trigger extends Declared {
  readonly pool: Pool;
  readonly grid: GridRequest;
  /** Keys whose value is in a variable of the cluster, and that nothing here stands in for. */
  readonly unknown: string[];
}

/** The Grid's address and credentials, for which `--url` and the `SE_*` variables stand in. */
export const ACCESS_KEYS = ["url", "authType", "username", "password", "accessToken"];

/** @throws {ScalerError} naming the trigger and the key. */
export function readTrigger(declared: Declared, counting: Counting): Trigger {
  // Until KEDA resolves it, a FromEnv value is a variable's name.
  const metadata = Object.fromEntries(
    Object.entries(declared.metadata).filter(([key]) => !key.endsWith("FromEnv")),
  );
  const unknown = TRIGGER_KEYS.filter((key) =>
    !ACCESS_KEYS.includes(key) && declared.metadata[`${key}FromEnv`]?.trim() && !metadata[key]?.trim()
  );
  try {
    return {
      ...declared,
      unknown,
      grid: parseGrid(metadata),
      pool: parsePool(metadata, { ...declared.resource, counting }),
    };
  } catch (error) {
    throw within(`${declared.name}:`, error);
  }
}
