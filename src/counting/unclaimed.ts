import { type Capabilities, DOWNLOADS, isVendorKey } from "./capabilities.ts";
import type { Queued } from "./crowd.ts";
import {
  adviceToTests,
  describeDifferences,
  type Difference,
  differencesOf,
  type Finding,
  kindOf,
  type NamedPool,
  subjectOf,
} from "./finding.ts";
import { gridMatches } from "./grid_matcher.ts";
import { requestsOf, type Snapshot } from "./snapshot.ts";

/** Queued requests that no trigger claims. */
export interface Unclaimed {
  readonly total: number;
  /** One for each kind of request, the longest waiting first. */
  readonly findings: Finding[];
}

/**
 * Explains up to `maxKinds` kinds of unclaimed request. It takes requests times triggers, so it yields after
 * each step, and a caller with other work can pause it.
 */
export function* findUnclaimed(
  snapshot: Snapshot,
  pools: NamedPool[],
  maxKinds: number,
): Generator<void, Unclaimed> {
  const required = new Set(
    pools.flatMap(({ matcher }) => Object.keys(matcher.pool.capabilities)).filter((key) => !isVendorKey(key)),
  );
  const kinds = new Map<string, Queued>();
  let total = 0;
  for (const request of requestsOf(snapshot)) {
    yield;
    if (pools.some(({ matcher }) => matcher.claims(request))) continue;
    total += request.count;
    const kind = kindOf(request, required);
    if (kinds.has(kind) || kinds.size < maxKinds) {
      kinds.getOrInsert(kind, { ...request, count: 0 }).count += request.count;
    }
  }

  const findings: Finding[] = [];
  for (const request of kinds.values()) {
    yield;
    const nearest = nearestPool(pools, request, ({ matcher }) => matcher.requestDifferences(request));
    const differences = differencesOf(nearest.keys, request, nearest.matcher.named);
    findings.push({
      count: request.count,
      subject: subjectOf(request, required),
      problem: `nearest is ${nearest.name}: ${
        describeDifferences(differences, "in the request", "in the trigger")
      }`,
      fix: fixFor(request, nearest, differences),
      triggers: [nearest.name],
      differences,
    });
  }
  return { total, findings };
}

/** The pool that differs least from these capabilities, and the keys in which it does. */
export function nearestPool(
  pools: NamedPool[],
  theirs: Capabilities,
  differences: (pool: NamedPool) => string[],
): NamedPool & { keys: string[] } {
  let best = { ...pools[0]!, keys: [] as string[] };
  let least = Infinity;
  for (const pool of pools) {
    const gap = versionGap(pool, theirs);
    // Every pool differs in something, so this one cannot be nearer.
    if (1 + gap >= least) continue;
    const keys = differences(pool);
    // Another browser is further off than any number of details.
    const distance = (keys.includes("browserName") ? 100 : 0) + keys.length + gap;
    if (distance >= least) continue;
    least = distance;
    best = { ...pool, keys };
  }
  return best;
}

/** Less than 1, to choose among equals: the closest version, or else the pool that names none. */
function versionGap({ matcher: { pool } }: NamedPool, { version }: Capabilities): number {
  const gap = Math.abs(parseInt(pool.browserVersion) - parseInt(version));
  if (Number.isFinite(gap)) return gap / (gap + 1) / 2;
  return pool.browserVersion === "" ? 0.6 : 0.7;
}

function fixFor(request: Capabilities, { name, matcher }: NamedPool, differences: Difference[]): string {
  if (request.members === "") {
    return "have the tests send W3C capabilities: the Grid never runs an empty request";
  }
  const ask = adviceToTests(differences);
  if (gridMatches(matcher.stereotype, request)) {
    return `set requestMatching: grid on ${name}, whose Nodes can run them; or ${ask}`;
  }
  if (differences.every(({ field }) => field === DOWNLOADS)) {
    return `set enableManagedDownloads: "true" on ${name} and its Nodes; or ${ask}`;
  }
  return `add a trigger and Nodes for what they ask; or ${ask}`;
}
