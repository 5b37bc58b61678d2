// Whose a Node is that bears no pool's name. It counts for every pool that may own it, because a Deployment that does not
// count a busy Node may remove it.
import { inOrder, prefer } from "../match/criteria.ts";
import { kedaOwns } from "../match/keda_rule.ts";
import type { Trigger } from "../match/trigger.ts";
import { browserAgrees, describes, isAnyPlatform } from "../match/trigger_words.ts";
import type { GridNode } from "../snapshot.ts";
import type { Holding, Owner } from "./holding.ts";
import { cutName } from "./pods.ts";
import { byNode, onNodes, type SlotGroup } from "./slot_groups.ts";

interface Description {
  readonly owner: Owner;
  readonly trigger: Trigger;
  readonly agrees: boolean;
  readonly byKeda: boolean;
}

const describesBetter = inOrder<Description>({
  "all that it names agrees": prefer(({ agrees }) => agrees),
  "more capabilities": prefer(({ trigger }) => trigger.required.size),
  "KEDA's rule": prefer(({ byKeda }) => byKeda),
  "more fields named": prefer(({ trigger: { stereotype: { name, version, platform } } }) =>
    Number(name !== "") + Number(version !== "") + Number(!isAnyPlatform(platform))
  ),
});

/** Slots that bear no pool's name, and whose they may be. */
interface Guess {
  readonly group: SlotGroup;
  /** The pools that describe them best. */
  readonly best: Owner[];
  /** All that describe them; or for replicas that none describes, those of their browser. */
  readonly possible: Owner[];
  /** None of those describes them, and a pool of another namespace does, or may. */
  readonly isLongShot: boolean;
}

/** What the pools of other namespaces make of a group of slots. */
export interface Claims {
  /** They bear a pool's name. Then a description alone gives no claim to them, unless KEDA's number would count them. */
  readonly isTaken: boolean;
  /** A pool describes them, or one that has not polled yet may. */
  readonly isDescribed: boolean;
}

export function guessAt(group: SlotGroup, owners: Owner[], { isTaken, isDescribed }: Claims): Guess {
  const { stereotype, workload } = group;
  const descriptions: Description[] = [];
  for (const owner of owners) {
    for (const trigger of owner.triggers) {
      const [agrees, byKeda] = [describes(trigger, stereotype), kedaOwns(trigger, stereotype)];
      if (agrees || byKeda) descriptions.push({ owner, trigger, agrees, byKeda });
    }
  }
  // A pool whose pods have been Jobs is not the best owner of other pods, however well it describes them. The exception
  // is replicas of its own name, for its ScaledJob may have been replaced by a ScaledObject.
  const ranked = descriptions.filter(({ owner: { name, ownership }, byKeda }) =>
    isTaken ? byKeda : ownership?.namedKind !== "job" || workload?.name === cutName(name)
  ).sort(describesBetter);
  const best = ranked.filter((each) => describesBetter(each, ranked[0]!) === 0).map(({ owner }) => owner);
  const possible = descriptions.length > 0 || isTaken || !workload
    ? [...new Set(descriptions.map(({ owner }) => owner))]
    : owners.filter((owner) => owner.triggers.some((trigger) => browserAgrees(trigger, stereotype)));
  return { group, best, possible, isLongShot: isDescribed && descriptions.length === 0 };
}

/** Gives each group to the pools that describe it best, and to those that may have asked for it. */
export function giveByGuess(
  guesses: Guess[],
  holdings: Map<Owner, Holding>,
  isNew: (node: GridNode) => boolean,
): void {
  const deployments = new Map<Owner, Set<string>>();
  for (const { group: { workload }, best } of guesses) {
    if (workload) best.forEach((owner) => deployments.getOrInsert(owner, new Set()).add(workload.name));
  }
  const hasNamed = (owner: Owner): boolean => holdings.get(owner)!.named.length > 0;
  for (const { group, best, possible, isLongShot } of guesses) {
    // A pool has one Deployment. If these would be its second, they may belong to a pool that has none.
    const isSecond = group.workload &&
      best.some((owner) => deployments.get(owner)!.size > 1 || hasNamed(owner));
    for (const owner of possible) {
      // A pool that has pods which it does describe leaves these to the other namespace.
      if (isLongShot && (hasNamed(owner) || deployments.has(owner))) continue;
      const holding = holdings.get(owner)!;
      const adopted = (group.workload ? adoptDeployment : adoptNodes)(group, owner, holding, isNew);
      const takesAll = best.includes(owner) || (isSecond && !hasNamed(owner) && !deployments.has(owner));
      holding.groups.push(...takesAll ? [group] : adopted);
    }
  }
}

/** Nodes with no pod's name are adopted one by one: those that came while the pool was asking. */
function adoptNodes(
  group: SlotGroup,
  owner: Owner,
  holding: Holding,
  isNew: (node: GridNode) => boolean,
): SlotGroup[] {
  const before = owner.ownership?.adopted;
  const adopted = onNodes([group], (node) => before?.has(node.id) || (owner.hasAsked && isNew(node)));
  for (const { node } of byNode(adopted)) holding.ownership.adopted.set(node.id, undefined);
  return adopted;
}

/** A Deployment is adopted whole, if it grew while the pool was asking, or was there before the pool was known. */
function adoptDeployment(
  group: SlotGroup,
  owner: Owner,
  holding: Holding,
  isNew: (node: GridNode) => boolean,
): SlotGroup[] {
  const { name } = group.workload!;
  const hasGrown = ({ slots }: SlotGroup): boolean => slots.some(({ node }) => isNew(node));
  const mayBeOwn = owner.ownership?.adopted.has(name) || (owner.hasAsked && hasGrown(group)) ||
    (owner.isNewcomer && holding.named.length === 0);
  // A pod that comes with the pool's name shows that its pods are not these.
  if (!mayBeOwn || holding.named.some(hasGrown)) return [];
  holding.ownership.adopted.set(name, undefined);
  return [group];
}
