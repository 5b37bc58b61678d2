// `explain --scaler`: a running scaler's own findings, and what the manifests add to them.
import { within } from "../../base/errors.ts";
import { printable, quoteInput } from "../../base/text.ts";
import { unheard } from "../../diagnosis/failures.ts";
import { type Finding, merged, type Suspicion } from "../../diagnosis/finding.ts";
import { keepsIdle } from "../../diagnosis/idle.ts";
import { keyFaults } from "../../diagnosis/keys.ts";
import { atMaximum, resourceFaults } from "../../diagnosis/resources.ts";
import { publicPart, type SplitUrl } from "../../grid/url.ts";
import { metricNameOf } from "../../keda/trigger.ts";
import { type Answer, faultsOfUnread } from "./report.ts";
import { fetchStatus } from "./status_client.ts";
import { type Heard, readStatus } from "./status_reader.ts";
import { isCountable, type Trigger } from "./trigger.ts";

export async function askScaler(url: SplitUrl, triggers: Trigger[], timeout: number): Promise<Answer> {
  const { grids, heard, findings } = await fetchStatus(url, timeout).then(readStatus).catch((error) => {
    throw within(`the scaler at ${publicPart(url.url)}`, error);
  });
  const byResource = Map.groupBy(heard, ({ resource }) => resource);
  const callsOf = ({ resource }: Trigger): Heard[] =>
    byResource.get(resource!.name)?.filter(({ namespace }) =>
      [namespace, ""].includes(resource!.namespace)
    ) ?? [];
  const counted = triggers.filter(isCountable);
  // The scaler has its own finding for a bad trigger that calls it.
  const unread = triggers.filter((trigger) =>
    !isCountable(trigger) && !(trigger.problem && callsOf(trigger).some(({ row }) => row.error))
  );
  const isWarm = !grids.some(({ warmingUp }) => warmingUp);
  const ofManifests = merged([
    ...triggers.flatMap((trigger) => beside(trigger, callsOf(trigger), isWarm) ?? []),
    ...faultsOfUnread(unread),
    ...resourceFaults(counted),
    ...keyFaults(counted),
  ]).map(({ finding }) => finding);

  const resources = new Map(
    triggers.flatMap((trigger) => callsOf(trigger).map(({ row }) => [row.name, trigger.resource!])),
  );
  const isMeant = ({ type, count, triggers: [name = ""] }: Finding): boolean =>
    type === "idle-nodes" && resources.has(name) && keepsIdle(resources.get(name)!, count);
  return {
    grids: grids.map((grid) => ({ ...grid, findings: grid.findings.filter((finding) => !isMeant(finding)) })),
    findings: [...findings, ...ofManifests],
  };
}

/** What shows when a manifest's trigger is laid beside the calls that its resource has made. */
function beside(trigger: Trigger, calls: Heard[], isWarm: boolean): Suspicion | undefined {
  const { name, type, metadata, resource, problem } = trigger;
  if (type === "selenium-grid") return unheard(name, "built-in", "");
  const metricName = printable(metricNameOf(metadata), 253);
  const own = isCountable(trigger) ? calls.filter((call) => call.metricName === metricName) : calls;
  const call = own.find(({ polling }) => polling);
  if (call) {
    const { claimed = 0, placed = 0, newNodes = 0 } = call.row;
    return atMaximum(trigger, { claimed, placed, newNodes, nodes: call.nodes });
  }
  // A pause or a fault has a finding of its own, and during the warm-up the trigger's turn may not have come.
  if (resource!.pausedBy || problem || !isWarm) return undefined;
  const how = own.length > 0 ? "silent" : calls.some(({ polling }) => polling) ? "changed" : "never";
  return unheard(name, how, metadata.scalerAddress ? quoteInput(metadata.scalerAddress.trim()) : "missing");
}
