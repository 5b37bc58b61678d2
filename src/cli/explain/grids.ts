import { usage } from "../flags.ts";
import type { Settings } from "../settings.ts";
import { SnapshotReader } from "../../snapshot/reader.ts";
import { keysOf } from "../../counting/match/trigger.ts";
import type { Snapshot } from "../../counting/snapshot.ts";
import { asScalerError, ScalerError, within } from "../../base/errors.ts";
import type { WrittenTrigger } from "../../diagnosis/cluster/facts.ts";
import { parseGrid } from "../../keda/trigger.ts";
import { Connections } from "../../grid/connections.ts";
import { describeFailure } from "../../grid/failures.ts";
import { queryGrid } from "../../grid/query.ts";
import { type GridTarget, resolveTarget } from "../../grid/target.ts";
import type { SplitUrl } from "../../grid/url.ts";
import { readCertificates } from "../../net/pem_files.ts";
import { chunksOf, fileName } from "./input.ts";
import { reportOn } from "./counted.ts";
import type { GridReport } from "./report.ts";
import { withoutVariables } from "./trigger.ts";

export async function reportOnSaved(
  path: string,
  triggers: WrittenTrigger[],
  settings: Settings,
): Promise<GridReport> {
  const name = `saved in ${fileName(path)}`;
  const reader = readerFor(triggers);
  try {
    for await (const chunk of chunksOf(path)) reader.push(chunk);
    return reportOn(`Grid ${name}`, triggers, reader.end(), settings.usageTag);
  } catch (error) {
    throw describeFailure(error, { name, secrets: [] });
  }
}

/** One report for each Grid that the triggers name, or one for `url`. */
export async function reportOnLive(
  url: SplitUrl | undefined,
  triggers: WrittenTrigger[],
  settings: Settings,
): Promise<GridReport[]> {
  const targeted = triggers.map((trigger) => withTarget(trigger, url, settings));
  const targets = targeted.flatMap(({ target }) => target ?? []);
  if (targets.length === 0) {
    const { name, problem } = targeted[0]!.trigger.manifest;
    throw new ScalerError("invalid", `${name}: ${problem}`);
  }

  const connections = new Connections(settings);
  if (settings.gridCaFile) connections.trust(readCertificates("--grid-ca-file", settings.gridCaFile));
  const reports: GridReport[] = [];
  // A trigger whose Grid cannot be told is shown with the first.
  for (const [name, group] of Map.groupBy(targeted, ({ target }) => (target ?? targets[0]!).name)) {
    const members = group.map(({ trigger }) => trigger);
    const target = targets.find((target) => target.name === name)!;
    const snapshot = await snapshotOf(readerFor(members), target, connections, settings.timeout);
    reports.push(reportOn(`Grid ${name}`, members, snapshot, settings.usageTag));
  }
  connections.close();
  return reports;
}

/** A trigger that has no target has a problem that says why. */
function withTarget(
  trigger: WrittenTrigger,
  url: SplitUrl | undefined,
  settings: Settings,
): { trigger: WrittenTrigger; target?: GridTarget } {
  const { name, metadata, problem } = trigger.manifest;
  if (!url && !metadata.url?.trim() && !settings.gridUrl) {
    if (problem) return { trigger };
    throw within(`${name}:`, usage("names no url; give --url or --snapshot"));
  }
  try {
    const grid = parseGrid(withoutVariables(metadata));
    // Whoever types --url means that Grid to have the credentials in their environment.
    const target = url
      ? resolveTarget({ ...grid, url }, { ...settings, gridUrl: url })
      : resolveTarget(grid, settings);
    return { trigger, target };
  } catch (error) {
    const manifest = { ...trigger.manifest, problem: problem ?? asScalerError(error).message };
    return { trigger: { ...trigger, manifest } };
  }
}

function readerFor(triggers: WrittenTrigger[]): SnapshotReader {
  return new SnapshotReader(triggers.flatMap(({ trigger }) => keysOf(trigger)));
}

async function snapshotOf(
  reader: SnapshotReader,
  target: GridTarget,
  connections: Connections,
  timeout: number,
): Promise<Snapshot> {
  try {
    return await queryGrid(
      target,
      connections.route(target),
      { sessions: ["id", "slot"], timeout },
      { window: () => 1, push: (chunk) => reader.push(new Uint8Array(chunk)), end: () => reader.end() },
    );
  } catch (error) {
    throw describeFailure(error, target);
  }
}
