import { LIMITS } from "../base/limits.ts";
import type { Capabilities } from "../counting/capabilities.ts";
import type { Plan } from "../counting/plan.ts";
import type { GridFleet } from "./grid_fleet.ts";

// What V8 takes for each thing in a plan, roughly.
const BYTES_PER_POOL = 800;
const BYTES_PER_CAPABILITIES = 400;
const BYTES_PER_KEY = 200;
const BYTES_PER_NUMBER = 8;

/**
 * Bounds what is remembered of all Grids together. A Grid that is forgotten is still counted with all its triggers,
 * but learns its Nodes afresh, as after a restart.
 */
export class MemoryBudget {
  /** The least recently planned first. */
  readonly #fleets = new Map<GridFleet, number>();
  #bytes = 0;

  /** Makes room for the fleet's latest plan, at the cost of the other fleets'. */
  charge(fleet: GridFleet, plan: Plan): void {
    this.#release(fleet);
    const bytes = bytesOf(plan);
    this.#bytes += bytes;
    for (const oldest of this.#fleets.keys()) {
      if (this.#bytes <= LIMITS.remembered && oldest.triggers.size > 0) break;
      this.#release(oldest);
      oldest.forget();
    }
    this.#fleets.set(fleet, bytes);
  }

  #release(fleet: GridFleet): void {
    this.#bytes -= this.#fleets.get(fleet) ?? 0;
    this.#fleets.delete(fleet);
  }
}

function bytesOf({ pools, unclaimed, waiting, placed, nodeKinds, nodeIds = [] }: Plan): number {
  const capabilities = new Set<Capabilities>([
    ...pools.flatMap(({ offer }) => offer.stereotypes),
    ...[...unclaimed, ...waiting, ...placed].map(({ request }) => request),
    ...[...nodeKinds, ...placed].map(({ stereotype }) => stereotype),
  ]);
  let bytes = nodeIds.length * BYTES_PER_NUMBER + nodeKinds.length * BYTES_PER_KEY;
  for (const { further } of capabilities) bytes += BYTES_PER_CAPABILITIES + further.size * BYTES_PER_KEY;
  for (const { memory } of pools) {
    bytes += BYTES_PER_POOL + (memory.turnover?.ids.length ?? 0) * 3 * BYTES_PER_NUMBER;
  }
  return bytes;
}
