import { setTimeout as delay } from "node:timers/promises";
import { KedaClient } from "../../keda/client.ts";
import { startScaler } from "../scaler.ts";
import { DAY_POOLS, responseAt } from "./day.ts";
import { startStage } from "./stage.ts";

/** Milliseconds that are played at once before the page is shown, so that its charts are full. */
const PAST = 3_600_000;
/** Milliseconds between polls in that past, and afterwards. */
const PAST_INTERVAL = 40_000;
const INTERVAL = 5000;

/** Keeps a sample Grid polled, and serves the scaler's pages on loopback, until the process is ended. */
export async function serveDemo(): Promise<never> {
  let skipped = 0;
  const now = (): number => performance.now() + skipped;
  const { settings } = startStage(() => responseAt(now()), { HTTP_ADDRESS: "127.0.0.1:0" });
  const scaler = await startScaler(settings, now);
  const client = new KedaClient(scaler.address);
  const pollAll = (): Promise<unknown> =>
    Promise.allSettled(
      Object.entries(DAY_POOLS).map(([name, { metadata }]) =>
        client.poll({ namespace: "selenium", name, scalerMetadata: metadata })
      ),
    );

  for (await pollAll(); skipped < PAST; await pollAll()) skipped += PAST_INTERVAL;
  console.log(`The status page of a sample Grid is at http://${scaler.httpAddress}/`);
  console.log("Press Ctrl-C to stop.");
  for (;; await pollAll()) await delay(INTERVAL);
}
