import type { PoolJson } from "../../workers/messages.ts";
import { digest } from "../counting/values.ts";
import { type GridPolicy, type GridTarget, resolveTarget } from "../grid/target.ts";
import { KIB } from "../base/limits.ts";
import type { Resource } from "../telemetry/events.ts";
import { type Clock, Recent } from "../telemetry/recent.ts";
import { printable } from "../base/text.ts";
import type { ScaledObjectRef } from "./protocol.ts";
import { GRID_KEYS, metricNameOf, parseGrid, parsePool, POOL_KEYS, valueOf } from "./trigger.ts";

/** In an order of ours, for KEDA sends them in a new one each time. */
const KEYS = Object.keys({ ...GRID_KEYS, ...POOL_KEYS }).flatMap((key) => [key, `${key}FromEnv`]);
const MAX_ENTRIES = 256;
const MAX_LENGTH = 2 * KIB;
/** The longest name of a Kubernetes object. */
const NAME_LENGTH = 253;

/** Who asks, for which pool, of which Grid. */
export interface Trigger {
  readonly resource: Resource;
  readonly pool: PoolJson;
  readonly target: GridTarget;
}

/** Reads a trigger once, though KEDA sends it with every call. */
export class KnownTriggers {
  readonly #policy: GridPolicy;
  readonly #known: Recent<Trigger>;

  constructor(policy: GridPolicy, now: Clock) {
    this.#policy = policy;
    this.#known = new Recent(now, { capacity: MAX_ENTRIES });
  }

  /** @throws {ScalerError} if its metadata is bad, or its Grid not allowed. */
  read(ref: ScaledObjectRef): Trigger {
    const { namespace, name, scalerMetadata: metadata } = ref;
    const key = JSON.stringify([namespace, name, KEYS.map((key) => metadata[key] ?? 0)]);
    const known = this.#known.get(key);
    if (known) return known;

    const pool = JSON.stringify(parsePool(metadata));
    const trigger = {
      resource: resourceOf(ref),
      pool,
      target: resolveTarget(parseGrid(metadata), this.#policy),
    };
    if (key.length <= MAX_LENGTH) this.#known.set(key, trigger);
    return trigger;
  }
}

export function resourceOf({ namespace, name, scalerMetadata }: ScaledObjectRef): Resource {
  const grid = valueOf(scalerMetadata, "url")?.split("?")[0];
  const pool = Object.keys(POOL_KEYS).map((key) => valueOf(scalerMetadata, key));
  return {
    id: digest([namespace, name, grid, ...pool].join("\0")),
    namespace: printable(namespace, NAME_LENGTH),
    name: printable(name, NAME_LENGTH),
    metricName: printable(metricNameOf(scalerMetadata), NAME_LENGTH),
  };
}
