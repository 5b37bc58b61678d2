// The one pipeline of `explain`. A Grid or a running scaler gives a sight, the manifests add to it and settle its
// guesses, and the rest is put into words.
import type { Demand } from "../../counting/size/number.ts";
import { type Load, type Resource, type WrittenTrigger } from "../../diagnosis/cluster/facts.ts";
import { forBuiltIn, loadFaults, manifestFaults, withholdsNodes } from "../../diagnosis/cluster/review.ts";
import { isSettled } from "../../diagnosis/cluster/settled.ts";
import { type Finding, worded } from "../../diagnosis/finding.ts";
import { sorted, type Symptom } from "../../diagnosis/symptom.ts";

/** Only `findings` set the exit code. */
export interface Findings {
  readonly findings: Finding[];
  /** What would be a finding if it lasted, which one snapshot cannot tell. */
  readonly unsure?: Finding[];
  /** What could be better, and has done no harm that the input shows. */
  readonly advice?: Finding[];
}

/** All that `explain` prints, and the shape of its JSON. With `--scaler` it has the findings of no one Grid. */
export interface Explanation extends Partial<Findings> {
  readonly grids: GridReport[];
}

/** A running scaler has no counts for a Grid that fails. */
export interface GridReport extends Findings {
  readonly grid: string;
  readonly nodes?: number;
  readonly queued?: number;
  readonly unreadable?: number;
  readonly warmingUp?: boolean;
  readonly error?: string;
  readonly triggers: Row[];
}

/** A trigger with `unknown` keys or an `error` has no numbers. */
export interface Row extends Partial<Demand> {
  readonly name: string;
  readonly kedaMetric?: number;
  /** Its type is `selenium-grid`, so what it gets today is `kedaMetric`. */
  readonly builtIn?: true;
  readonly unknown?: string[];
  readonly error?: string;
}

/** What a Grid or a running scaler shows of the triggers that `explain` was given. */
export interface Sight {
  readonly symptoms: Symptom[];
  readonly loads: Load[];
  /** The pods' names of the Grid's Nodes, as far as they are known. */
  readonly onGrid: ReadonlySet<string>;
  /** The triggers that have no part in its numbers. */
  readonly absent: WrittenTrigger[];
  /** The names by which a running scaler knows the triggers. */
  readonly aliases?: [string, WrittenTrigger][];
}

/** Also gives the test by which a running scaler's own findings stand or are dropped. */
export function judge(
  triggers: WrittenTrigger[],
  { symptoms, loads, onGrid, absent, aliases = [] }: Sight,
  shownKey?: string,
): Required<Findings> & { stands(finding: Finding): boolean } {
  const byName = new Map([...aliases, ...triggers.map((it) => [it.name, it] as const)]);
  const resourcesOf = (names: string[]): Resource[] =>
    names.flatMap((it) => byName.get(it)?.manifest.resource ?? []);
  const found = [...manifestFaults(triggers), ...loadFaults(loads, onGrid)];
  const byResource = Map.groupBy(found.filter(withholdsNodes), ({ triggers }) => resourcesOf(triggers)[0]);
  const browsers = absent.flatMap(({ trigger }) => [trigger.browserName, trigger.sessionBrowserName]);
  const uncounted = new Set(browsers.map((name) => name.toLowerCase()));

  function stands(finding: Finding): boolean {
    const resources = resourcesOf(finding.triggers);
    const causes = byResource.get(resources[0])?.map(({ type }) => type) ?? [];
    return !isSettled(finding, { resources, causes, uncounted });
  }
  function word(symptom: Symptom): Finding {
    const others = symptom.remedies.flatMap((it) => it.is === "no-thresholds" ? it.edits[0]!.of! : []);
    const risks = resourcesOf([...symptom.triggers, ...others]).flatMap(({ risks }) => risks);
    const isBuiltIn = symptom.triggers.some((name) => byName.get(name)?.manifest.isBuiltIn);
    return worded(isBuiltIn ? forBuiltIn(symptom) : symptom, shownKey, risks);
  }
  const all = sorted([...symptoms, ...found]);
  const { fault = [], unsure = [], advice = [] } = Object.groupBy(all, (it) => it.standing ?? "fault");
  const kept = (those: Symptom[]): Finding[] => those.map(word).filter(stands);
  return { findings: kept(fault), unsure: kept(unsure), advice: kept(advice), stands };
}
