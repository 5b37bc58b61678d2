// `explain` on one response of a Grid, which it counts as the scaler would.
import { plan } from "../../counting/plan.ts";
import { demandFor } from "../../counting/size/carrier.ts";
import type { Snapshot } from "../../counting/snapshot.ts";
import { isCountable, type Manifest, type WrittenTrigger } from "../../diagnosis/cluster/facts.ts";
import { diagnose } from "../../diagnosis/grid/diagnose.ts";
import { type PlannedTrigger, plannedTriggers } from "../../diagnosis/grid/scene.ts";
import { type GridReport, judge, type Row } from "./report.ts";

/** The kinds of request that a check explains, each against every trigger. */
const MAX_KINDS = 5000;

/** @param shownKey The one capability whose values may be shown. */
export function reportOn(
  grid: string,
  triggers: WrittenTrigger[],
  snapshot: Snapshot,
  shownKey?: string,
): GridReport {
  const counted = triggers.filter(isCountable);
  const today = planFor(counted, snapshot);
  const { stands: _, ...findings } = judge(triggers, {
    symptoms: diagnose({ ...today, maxKinds: MAX_KINDS }),
    loads: today.pools.map((it) => ({
      ...it,
      ...it.demand,
      nodes: it.plan.census.present,
      idle: it.plan.census.ready,
    })),
    absent: triggers.filter((it) => !isCountable(it)),
    onGrid: new Set(snapshot.nodes.map(({ pod }) => pod)),
  }, shownKey);

  // The findings are about today, and a built-in trigger's row is about the day after migrating.
  const migrated = counted.map((it): WrittenTrigger =>
    it.manifest.isBuiltIn ? { ...it, trigger: { ...it.trigger, counting: "fleet" } } : it
  );
  const numbers = new Map(planFor(migrated, snapshot).triggers.map((each) => [each.manifest, each]));
  const counts = { nodes: snapshot.nodes.length, queued: today.plan.queued, unreadable: snapshot.skipped };
  return {
    grid,
    ...counts,
    triggers: triggers.map(({ manifest }) => rowOf(manifest, numbers.get(manifest))),
    ...findings,
  };
}

function rowOf(
  { name, problem, unknown = [], isBuiltIn }: Manifest,
  planned?: PlannedTrigger,
): Row {
  if (!planned) return problem ? { name, error: problem } : { name, unknown: unknown.map(({ key }) => key) };
  const { trigger, pool, kedaMetric } = planned;
  const demand = demandFor(pool, planned.plan, pool.triggers.indexOf(trigger));
  return { name, ...demand, kedaMetric, ...isBuiltIn && { builtIn: true } };
}

function planFor(
  triggers: WrittenTrigger[],
  snapshot: Snapshot,
): ReturnType<typeof plannedTriggers<WrittenTrigger>> {
  // A manifest without a namespace is applied to one. If the others all name the same, it is taken to be that.
  const [only = "", ...more] = new Set(
    triggers.flatMap(({ manifest }) => manifest.resource?.namespace || []),
  );
  const byPool = [...Map.groupBy(triggers, ({ manifest }) => manifest.resource ?? manifest).values()];
  const pools = byPool.map((all) => {
    const { namespace = "", name = "" } = all[0]!.manifest.resource ?? {};
    return {
      namespace: more.length > 0 ? namespace : only,
      name,
      triggers: all.map(({ trigger }) => trigger),
    };
  });
  return plannedTriggers(plan(snapshot, { pools, warmingUp: false }, 0, MAX_KINDS), pools, byPool);
}
