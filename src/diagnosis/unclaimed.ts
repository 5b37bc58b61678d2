import { gridDifferences } from "../counting/grid_matcher.ts";
import type { Plan } from "../counting/plan.ts";
import type { Finding, NamedPool } from "./finding.ts";
import { adviceToTests, describeDifferences, differencesOf, subjectOf } from "./wording.ts";

/** Explains each kind of request that no pool takes, by the pool whose Nodes differ least from it. */
export function unclaimedRequests({ unclaimed }: Plan, pools: NamedPool[]): Finding[] {
  return unclaimed.map(({ request, count }) => {
    const [nearest] = pools.map(({ name, plan: { offer: { stereotypes: [offered] } } }) => {
      const keys = gridDifferences(offered!, request);
      // Another browser is further off than any number of details.
      return { name, offered, keys, distance: (keys.includes("browserName") ? 100 : 0) + keys.length };
    }).sort((a, b) => a.distance - b.distance);
    const differences = differencesOf(nearest!.keys, request, nearest!.offered!);
    return {
      type: "unclaimed",
      effect: "blocks",
      count,
      subject: subjectOf(request),
      problem: `nearest is ${nearest!.name}: ${
        describeDifferences(differences, "in the request", "on its Nodes")
      }`,
      fix: `add a trigger and Nodes for what they ask; or ${adviceToTests(differences)}`,
      triggers: [nearest!.name],
      differences,
    };
  });
}

/** How many queued requests no trigger claims. */
export function unclaimedTotal(plan: Plan): number {
  return plan.unclaimed.reduce((sum, { count, kedaPool }) => kedaPool === undefined ? sum + count : sum, 0);
}
