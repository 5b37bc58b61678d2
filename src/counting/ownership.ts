// Gives each group of slots to its pool.
import type { Capabilities } from "./capabilities.ts";
import { type Claim, claimLimiter, type Member, winnersOf } from "./contest.ts";
import { platformFits } from "./grid_matcher.ts";
import { kedaOwns } from "./keda_rule.ts";
import { recall } from "./memory.ts";
import { gridPlatform } from "./platforms.ts";
import { cutName } from "./pods.ts";
import { hasRequired, isOwnBrowser, namesPlatform, type Pool } from "./pool.ts";
import type { SlotGroup } from "./slot_groups.ts";
import { versionFits } from "./versions.ts";

// The evidence that a Node is a pool's, from the weakest to the best.
const NONE = 0;
/** The trigger contradicts it, but KEDA counts it, as it does a Windows 11 Node for Windows 10. */
const BY_KEDA_ALONE = 1;
const BY_DESCRIPTION = 2;
const BY_DESCRIPTION_AND_KEDA = 3;
const BY_NAME = 4;

/** One pool's slots. */
export interface Holding {
  readonly groups: SlotGroup[];
  /** The slots of the pods that bear its resource's name, even where they are another trigger's or nobody's. */
  readonly namesakes: SlotGroup[];
  /** The best evidence on which it has had a Node, and the last workload that it has had one from. */
  evidence: number;
  workload: string | undefined;
}

interface NodeClaim extends Claim {
  readonly evidence: number;
}

/** Each namespace is judged by itself, so that no trigger can take away the Nodes of another's pool. */
export function holdingsOf(
  groups: readonly SlotGroup[],
  members: readonly Member[],
  now: number,
): Map<Member, Holding> {
  const holdings = new Map(members.map((member): [Member, Holding] => {
    const { evidence = NONE, workload } = recall(member.memory, now) ?? {};
    return [member, { groups: [], namesakes: [], evidence, workload }];
  }));
  const give = (group: SlotGroup, winners: NodeClaim[]): void => {
    for (const { member, evidence } of winners) {
      const holding = holdings.get(member)!;
      holding.groups.push(group);
      holding.evidence = Math.max(holding.evidence, evidence);
      holding.workload = group.workload?.name ?? holding.workload;
    }
  };

  const byResource = Map.groupBy(members, ({ pool }) => cutName(pool.resource));
  const byNamespace = Map.groupBy(members, ({ pool }) => pool.namespace);
  const limited = claimLimiter("Node");
  let open: { group: SlotGroup; claims: NodeClaim[] }[] = [];
  for (const group of groups) {
    const namesakes = namesakesOf(group, byResource);
    for (const member of namesakes) holdings.get(member)!.namesakes.push(group);
    for (const [namespace, neighbours] of byNamespace) {
      const named = namesakes.filter(({ pool }) =>
        pool.namespace === namespace && hasBrowser(pool, group.stereotype)
      );
      if (named.length > 0) {
        give(group, winnersOf(named.map((member) => claimOf(member, group.stereotype, BY_NAME))));
      } else {
        const claims = limited(neighbours.flatMap((member) => describedBy(member, group)));
        if (claims.length > 0) open.push({ group, claims });
      }
    }
  }

  // The better evidence goes first, because it rules out the weaker.
  for (const least of [BY_DESCRIPTION_AND_KEDA, BY_DESCRIPTION, BY_KEDA_ALONE]) {
    open = open.filter(({ group, claims }) => {
      const winners = winnersOf(
        claims.filter(({ member, evidence }) =>
          member.pool.counting === "keda" || admits(holdings.get(member)!, group, evidence)
        ),
      );
      const settled = winners.some(({ evidence }) => evidence >= least);
      if (settled) give(group, winners);
      return !settled && winners.length > 0;
    });
  }
  return holdings;
}

export function hasBrowser(pool: Pool, stereotype: Capabilities): boolean {
  return pool.browserName === "" || isOwnBrowser(pool, stereotype);
}

/** `131` and `131.0.6778` agree, whichever of the two has the shorter. */
export function versionAgrees({ says }: Pool, { version }: Capabilities): boolean {
  return versionFits(version, says.version) || (/\d/.test(version) && versionFits(says.version, version));
}

export function platformAgrees(pool: Pool, stereotype: Capabilities): boolean {
  if (!namesPlatform(pool)) return true;
  return gridPlatform(pool.says.platform)
    ? platformFits(stereotype, pool.says)
    : pool.says.platform.toLowerCase() === stereotype.platform.toLowerCase();
}

/** Whether each thing that the trigger names agrees with the stereotype. A blank says nothing. */
export function describes(pool: Pool, stereotype: Capabilities): boolean {
  return hasBrowser(pool, stereotype) && hasRequired(pool, stereotype) && versionAgrees(pool, stereotype) &&
    platformAgrees(pool, stereotype);
}

/** A pool is one pod template, so it takes no Node on weaker evidence than it has had. That keeps static Nodes out. */
function admits(holding: Holding, { workload }: SlotGroup, evidence: number): boolean {
  if (evidence >= holding.evidence) return true;
  // A Deployment's pods are not shut out by a static Node, nor by its own pods of an older image.
  return evidence === BY_DESCRIPTION && holding.evidence < BY_NAME && workload !== undefined &&
    workload.name === (holding.workload ?? workload.name);
}

/** A pod's name has no namespace. Where two namespaces use one name, the stereotype must tell them apart. */
function namesakesOf({ workload, stereotype }: SlotGroup, byResource: Map<string, Member[]>): Member[] {
  const all = workload && byResource.get(workload.name) || [];
  const fitting = new Set(
    all.filter(({ pool }) => describes(pool, stereotype)).map(({ pool }) => pool.namespace),
  );
  return fitting.size > 0 ? all.filter(({ pool }) => fitting.has(pool.namespace)) : all;
}

function describedBy(member: Member, { stereotype, workload }: SlotGroup): NodeClaim[] {
  const { pool } = member;
  // A Job's pod bears its ScaledJob's name, so this one is some other Job's.
  if (workload?.kind === "job" && pool.resource !== "") return [];
  const byKeda = kedaOwns(pool, stereotype);
  if (!byKeda && pool.counting === "keda") return [];
  if (!describes(pool, stereotype)) return byKeda ? [claimOf(member, stereotype, BY_KEDA_ALONE)] : [];
  return [claimOf(member, stereotype, byKeda ? BY_DESCRIPTION_AND_KEDA : BY_DESCRIPTION)];
}

function claimOf(member: Member, stereotype: Capabilities, evidence: number): NodeClaim {
  const { pool } = member;
  const [name, version, platform] = [pool.says.name !== "", pool.says.version !== "", namesPlatform(pool)];
  const rank = [
    describes(pool, stereotype),
    pool.required.size,
    kedaOwns(pool, stereotype),
    Number(name) + Number(version) + Number(platform),
    version,
    gridPlatform(pool.says.platform) === gridPlatform(stereotype.platform),
    pool.says.version === stereotype.version,
    pool.downloads === stereotype.downloads,
  ];
  return { member, rank, evidence };
}
