// Runs a suite on the model under one way of setting up its pools. `deno task simulate` and the benchmark share this.
import { table } from "../../src/base/text.ts";
import { figuresFor } from "./compare.ts";
import type { PoolSpec } from "./workloads.ts";
import type { Suite } from "./world.ts";

/** Settings that all pools get, and keys that all their triggers get. */
export interface Setup extends PoolSpec {
  readonly keys?: Record<string, string>;
}

/** Pools with one trigger each, and the tests that run on them. */
export interface Load {
  readonly pools: readonly (PoolSpec & { metadata: Record<string, string> })[];
  readonly suites: readonly Suite[];
}

/** The Helm chart's defaults, with KEDA's number. */
export const CHART: Setup = { strategy: "accurate", interval: 20, keys: { counting: "keda" } };
/** deploy/scaledjob-example.yaml, without and with its spare Nodes. */
export const NO_SPARES: Setup = { strategy: "accurate", hooks: true, interval: 5, idleDrain: 60 };
export const AUTO: Setup = { ...NO_SPARES, keys: { spareNodes: "auto" } };

export type Figures = Awaited<ReturnType<typeof figuresFor>>;

/** The means over so many seeds. Unless the set-up has a maximum, none is reached. */
export async function measure(
  { pools, suites }: Load,
  { keys, ...setup }: Setup,
  seeds: number,
): Promise<Figures> {
  const specs = pools.map((spec): PoolSpec => {
    const isJob = spec.kind !== "replica";
    const metadata = {
      ...spec.metadata,
      nodeMaxSessions: `${spec.slots ?? 1}`,
      includeOngoingSessions: `${!isJob || setup.strategy === "default"}`,
      ...keys,
    };
    const image = { browserVersion: "", platformName: "any", ...spec.metadata };
    return { max: Infinity, ...setup, ...!isJob && { idleDrain: Infinity }, ...spec, metadata, image };
  });
  const means: Record<string, number> = {};
  for (let seed = 0; seed < seeds; seed++) {
    for (const [key, value] of Object.entries(await figuresFor({ seed, pools: specs, suites }))) {
      means[key] = (means[key] ?? 0) + value / seeds;
    }
  }
  return means as Figures;
}

/** One line for each set-up. The first is what the others are compared with. */
export function tableOf(bySetup: Record<string, Figures>): string[] {
  const first = Object.values(bySetup)[0]!;
  const shown = (value: number, digits: number, unit = ""): string =>
    Number.isFinite(value) ? value.toFixed(digits) + unit : "-";
  const rows = Object.entries(bySetup).map(([name, figures]) => [
    name,
    shown(figures.meanWait, 1, " s"),
    shown(figures.p95Wait, 0, " s"),
    shown(figures.suiteTime, 0, " s"),
    shown(figures.nodeTime / 60, 0, " min"),
    shown(figures.mostPods, 0),
    shown(figures.failed, 1),
    shown(figures.meanWait / first.meanWait, 2),
    shown(figures.nodeTime / first.nodeTime, 2),
  ]);
  const heads = [
    "Mean wait",
    "95% within",
    "Suite",
    "Node time",
    "Most pods",
    "Timed out",
    "Wait ratio",
    "Node time ratio",
  ];
  return table([["", ...heads], ...rows]);
}
