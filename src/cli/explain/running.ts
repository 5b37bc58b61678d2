// `explain --scaler`: a running scaler's own findings, and what the manifests add to them.
import { within } from "../../base/errors.ts";
import { printable, quoteInput } from "../../base/text.ts";
import { isCountable, type Load, type WrittenTrigger } from "../../diagnosis/cluster/facts.ts";
import { type Fault, merged, type Symptom } from "../../diagnosis/symptom.ts";
import { publicPart, type SplitUrl } from "../../grid/url.ts";
import { metricNameOf } from "../../keda/trigger.ts";
import { type Explanation, judge } from "./report.ts";
import { fetchStatus } from "./status_client.ts";
import type { ScalerStatus } from "./status_reader.ts";

/** A trigger that has called the scaler. */
type Caller = ScalerStatus["badTriggers"][number];

export async function askScaler(
  url: SplitUrl,
  written: WrittenTrigger[],
  timeout: number,
): Promise<Explanation> {
  const status = await fetchStatus(url, timeout).catch((error) => {
    throw within(`the scaler at ${publicPart(url.url)}`, error);
  });
  const callers = [...status.grids.flatMap(({ triggers }) => triggers), ...status.badTriggers];
  const callersOf = ({ manifest: { resource } }: WrittenTrigger): Caller[] =>
    callers.filter((it) =>
      it.resource === resource!.name && [it.namespace, ""].includes(resource!.namespace)
    );
  const polling = (it: WrittenTrigger): Caller | undefined =>
    ownOf(it, callersOf(it)).find(({ polling }) => polling);
  // The scaler has its own finding for a bad trigger that calls it.
  const triggers = written.filter((it) =>
    !(it.manifest.problem && callersOf(it).some(({ row }) => row.error))
  );
  // During the warm-up, a trigger's turn may not have come.
  const isWarm = !status.grids.some(({ warmingUp }) => warmingUp);
  const silent = triggers.filter((it) => !polling(it) && (isWarm || it.manifest.isBuiltIn));
  // Of a pool's triggers, one carries the number and the others read 0.
  const all = triggers.filter(isCountable).flatMap((it) => loadOf(it, polling(it))).sort((a, b) =>
    a.claimed - b.claimed
  );

  const { stands, findings, ...lesser } = judge(triggers, {
    symptoms: merged(silent.flatMap((it) => whySilent(it, callersOf(it)))),
    loads: [...new Map(all.map((load) => [load.manifest.resource, load])).values()],
    // A scaler's status counts Nodes, and names none of their pods.
    onGrid: new Set(),
    absent: [...silent, ...written.filter(({ manifest }) => manifest.problem)],
    aliases: triggers.flatMap((it) =>
      callersOf(it).map(({ row }): [string, WrittenTrigger] => [row.name, it])
    ),
  });
  const grids = status.grids.map((grid) => (
    { ...grid, triggers: grid.triggers.map(({ row }) => row), findings: grid.findings.filter(stands) }
  ));
  return { grids, findings: [...status.findings, ...findings], ...lesser };
}

/** Of a resource's calls, those that may be this trigger's. */
function ownOf(trigger: WrittenTrigger, callers: Caller[]): Caller[] {
  const metricName = printable(metricNameOf(trigger.manifest.metadata), 253);
  if (trigger.manifest.isBuiltIn) return [];
  return isCountable(trigger) ? callers.filter((caller) => caller.metricName === metricName) : callers;
}

/** None if the scaler has no counts for it. */
function loadOf(trigger: WrittenTrigger, caller: Caller | undefined): Load[] {
  if (!caller?.nodes) return [];
  const { row: { claimed = 0, placed = 0, newNodes = 0, spare = 0 }, nodes: { busy, idle, draining } } =
    caller;
  return [{ ...trigger, claimed, placed, newNodes, spare, nodes: busy + idle + draining, idle }];
}

function whySilent(trigger: WrittenTrigger, callers: Caller[]): Symptom[] {
  const { name, isBuiltIn, metadata, resource, problem, metricType } = trigger.manifest;
  const because = (
    cause: Omit<Fault, "type">,
  ): Symptom[] => [{ type: "not-polling", triggers: [name], ...cause }];
  if (isBuiltIn) {
    return because({ effect: "wastes", evidence: { is: "built-in" }, remedies: [{ is: "migrate" }] });
  }
  // A pause, or a fault for which KEDA refuses the resource, has a finding of its own.
  if (resource!.pausedBy || problem || (metricType && resource!.kind === "ScaledJob")) return [];
  if (ownOf(trigger, callers).length > 0) {
    return because({ evidence: { is: "stopped" }, remedies: [{ is: "check-resource" }] });
  }
  if (callers.some(({ polling }) => polling)) {
    return because({ evidence: { is: "changed" }, remedies: [{ is: "compare-manifest" }] });
  }
  const address = quoteInput(metadata.scalerAddress!.trim());
  return because({ evidence: { is: "unheard", address }, remedies: [{ is: "check-address" }] });
}
