// Gives each Node to its pool: by its pod's name, or else by a guess.
import { prefer } from "../match/criteria.ts";
import { browserAgrees, describes } from "../match/trigger_words.ts";
import type { GridNode } from "../snapshot.ts";
import { giveByGuess, guessAt } from "./guesses.ts";
import type { Holding, Owner } from "./holding.ts";
import { cutName } from "./pods.ts";
import type { SlotGroup } from "./slot_groups.ts";

/** Milliseconds for which a pool remembers adopted Nodes that are not on the Grid. */
const FORGET_AFTER = 600_000;

/**
 * Gives one holding for each owner, in their order.
 *
 * @param isNew Whether the Node was not in the snapshot before.
 */
export function holdingsOf(
  groups: readonly SlotGroup[],
  owners: readonly Owner[],
  isNew: (node: GridNode) => boolean,
  warmingUp: boolean,
  now: number,
): Holding[] {
  const workloads = new Set(groups.map(({ workload }) => workload?.name));
  // A Distributor that has restarted lists no Nodes for a while, and then the same ones again, one by one.
  const isAway = (adopted: string | number): boolean =>
    typeof adopted === "string" ? !workloads.has(adopted) : groups.length === 0;
  const holdings = new Map(owners.map((owner): [Owner, Holding] => {
    const adopted = new Map<string | number, number | undefined>();
    for (const [key, awaySince = now] of owner.ownership?.adopted ?? []) {
      if (isAway(key) && now - awaySince < FORGET_AFTER) adopted.set(key, awaySince);
    }
    return [owner, { groups: [], named: [], ownership: { namedKind: owner.ownership?.namedKind, adopted } }];
  }));
  const byName = Map.groupBy(owners, ({ name }) => cutName(name));
  // Jobs go first, for they show that replicas of the same name are another resource's.
  const takers = new Map(
    groups.toSorted(prefer(({ workload }) => workload?.kind === "job"))
      .map((group) => [group, giveByName(group, byName, holdings)]),
  );
  // A Job's pod bears its ScaledJob's name, so only a trigger that has no resource can own any other.
  const open = groups.filter(({ workload }) => workload?.kind !== "job" || byName.has(""));

  const described = new Set(
    open.filter((group) =>
      group.workload && takers.get(group)!.length === 0 &&
      owners.some(({ triggers }) => triggers.some((trigger) => describes(trigger, group.stereotype)))
    ),
  );

  // Each namespace is judged by itself, so that no trigger can take away the Nodes of another's pool.
  for (const [namespace, neighbours] of Map.groupBy(owners, ({ namespace }) => namespace)) {
    const guesses = open.flatMap((group) => {
      const named = takers.get(group)!;
      // A pool whose own pods have been seen has no claim to those that bear another pool's name.
      const candidates = neighbours.filter((owner) => {
        const holding = holdings.get(owner)!;
        return named.length > 0 ? !holding.ownership.namedKind : mayTake(owner, holding, group);
      });
      const isSettled = candidates.length === 0 || named.some((taker) => taker.namespace === namespace);
      return isSettled ? [] : guessAt(group, candidates, {
        isTaken: named.length > 0,
        isDescribed: warmingUp || described.has(group),
      });
    }).filter(({ possible }) => possible.length > 0);
    giveByGuess(guesses, holdings, isNew);
  }
  return [...holdings.values()];
}

/** A pod's name has no namespace. Where two namespaces use one name, the stereotype must tell them apart. */
function giveByName(group: SlotGroup, byName: Map<string, Owner[]>, holdings: Map<Owner, Holding>): Owner[] {
  const { workload, stereotype } = group;
  const all = workload && byName.get(workload.name) || [];
  const fitting = all.length > 1
    ? all.filter((owner) => owner.triggers.some((trigger) => describes(trigger, stereotype)))
    : all;
  return (fitting.length > 0 ? fitting : all).filter((owner) => {
    const holding = holdings.get(owner)!;
    if (workload!.kind === "replica" && holding.ownership.namedKind === "job") return false;
    holding.named.push(group);
    if (!owner.triggers.some((trigger) => browserAgrees(trigger, stereotype))) return false;
    holding.groups.push(group);
    holding.ownership.namedKind = workload!.kind;
    return true;
  });
}

/**
 * A pool that has named Nodes now takes no others. But its ScaledObject may have moved to another Deployment, and its
 * ScaledJob may have given way to a ScaledObject of the same name.
 */
function mayTake({ name }: Owner, { groups, ownership }: Holding, { workload }: SlotGroup): boolean {
  if (groups.length === 0) return true;
  return workload !== undefined && (ownership.namedKind !== "job" || workload.name === cutName(name));
}
