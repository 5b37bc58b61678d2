import { readSettings } from "../settings.ts";
import { reportOnLive } from "../explain/grids.ts";
import { formatReport } from "../explain/report.ts";
import { readTrigger } from "../explain/trigger.ts";
import { KedaClient } from "../../keda/client.ts";
import { startScaler } from "../scaler.ts";
import { table } from "../../base/text.ts";
import { sampleResponse } from "./sample_grid.ts";

const CHROME = { browserName: "chrome", browserVersion: "131.0", platformName: "linux" };
const STRANDED = { ...CHROME, browserVersion: "stable" };

const STEPS: [what: string, queue: Record<string, unknown>[], nodes: number, busy: number][] = [
  ["Nothing to do", [], 0, 0],
  ["Three tests start", Array(3).fill(CHROME), 0, 0],
  ["Nodes take them; two more come", Array(2).fill(CHROME), 3, 3],
  ["All five are running", [], 5, 5],
  ["Four have finished", [], 5, 1],
  ["All have finished", [], 0, 0],
  ['A test asks for version "stable"', [STRANDED], 0, 0],
];

/** Polls the real server, as KEDA does, while a sample Grid's queue fills and drains. */
export async function demo(): Promise<void> {
  let response = "";
  const grid = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response(response));
  const variables: Record<string, string> = {
    SE_GRID_URL: `http://127.0.0.1:${grid.addr.port}/graphql`,
    LISTEN_ADDRESS: "127.0.0.1:0",
    // The steps follow each other faster than any Grid changes.
    SE_GRID_SNAPSHOT_MAX_AGE: "0",
  };
  const settings = readSettings(new Map(), (name) => variables[name]);
  const scaler = await startScaler(settings);
  const keda = new KedaClient(scaler.address);

  const rows = [["WHAT HAPPENS", "QUEUED", "NODES", "BUSY", "METRIC", "ACTIVE"]];
  for (const [what, queue, nodes, busy] of STEPS) {
    response = sampleResponse(
      Array.from({ length: nodes }, (_, i) => ({ stereotype: CHROME, busy: Number(i < busy) })),
      queue,
    );
    const { metric, active } = await keda.poll({
      namespace: "selenium",
      name: "chrome",
      scalerMetadata: CHROME,
    });
    rows.push([what, ...[queue.length, nodes, busy, metric].map(String), active ? "yes" : "no"]);
  }
  console.log("Polling over gRPC, as KEDA does, for a pool of chrome 131.0 on linux:\n");
  console.log(table(rows).join("\n"));

  console.log("\nThat request waits, and nothing scales. `explain` says why:\n");
  const reports = await reportOnLive(
    undefined,
    [readTrigger({ name: "selenium/chrome", metadata: CHROME })],
    settings,
  );
  console.log(reports.map(formatReport).join("\n"));

  keda.close();
  await scaler.stop();
  await grid.shutdown();
}
