import { usage } from "../flags.ts";
import type { Settings } from "../settings.ts";
import { SnapshotReader } from "../../snapshot/reader.ts";
import { keysOf } from "../../counting/pool.ts";
import type { Snapshot } from "../../counting/snapshot.ts";
import { within } from "../../base/errors.ts";
import { Connections } from "../../grid/connections.ts";
import { describeFailure } from "../../grid/failures.ts";
import { queryGrid } from "../../grid/query.ts";
import { type GridTarget, resolveTarget } from "../../grid/target.ts";
import type { SplitUrl } from "../../grid/url.ts";
import { readCertificates } from "../../net/pem_files.ts";
import { chunksOf, fileName } from "./input.ts";
import { type Report, reportOn } from "./report.ts";
import type { Trigger } from "./trigger.ts";

export async function reportOnSaved(path: string, triggers: Trigger[]): Promise<Report> {
  const name = `saved in ${fileName(path)}`;
  const reader = readerFor(triggers);
  try {
    for await (const chunk of chunksOf(path)) reader.push(chunk);
    return reportOn(`Grid ${name}`, triggers, reader.end());
  } catch (error) {
    throw describeFailure(error, { name, secrets: [] });
  }
}

/** One report for each Grid that the triggers name, or one for `url`. */
export async function reportOnLive(
  url: SplitUrl | undefined,
  triggers: Trigger[],
  settings: Settings,
): Promise<Report[]> {
  // Whoever types --url means that Grid to have the credentials in their environment.
  const policy = url ? { ...settings, gridUrl: url } : settings;
  const targeted = triggers.map((trigger) => {
    try {
      if (!url && !trigger.grid.url && !settings.gridUrl) {
        throw usage("names no url; give --url or --snapshot");
      }
      return { trigger, target: resolveTarget(url ? { ...trigger.grid, url } : trigger.grid, policy) };
    } catch (error) {
      throw within(`${trigger.name}:`, error);
    }
  });

  const connections = new Connections(settings);
  if (settings.gridCaFile) connections.trust(readCertificates("--grid-ca-file", settings.gridCaFile));
  const reports: Report[] = [];
  for (const [name, group] of Map.groupBy(targeted, ({ target }) => target.name)) {
    const snapshot = await snapshotOf(
      readerFor(group.map(({ trigger }) => trigger)),
      group[0]!.target,
      connections,
      settings.timeout,
    );
    reports.push(reportOn(`Grid ${name}`, group.map(({ trigger }) => trigger), snapshot));
  }
  connections.close();
  return reports;
}

function readerFor(triggers: Trigger[]): SnapshotReader {
  return new SnapshotReader(triggers.flatMap(({ pool }) => keysOf(pool)));
}

async function snapshotOf(
  reader: SnapshotReader,
  target: GridTarget,
  connections: Connections,
  timeout: number,
): Promise<Snapshot> {
  try {
    return await queryGrid(target, connections.route(target), { withSessions: true, timeout }, {
      window: () => 1,
      push: (chunk) => reader.push(new Uint8Array(chunk)),
      end: () => reader.end(),
    });
  } catch (error) {
    throw describeFailure(error, target);
  }
}
