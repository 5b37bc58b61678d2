import { setTimeout as delay } from "node:timers/promises";
import { KedaClient } from "../../keda/client.ts";
import { startScaler } from "../scaler.ts";
import { DAY_POOLS, USAGE_TAG } from "./day.ts";
import { SampleCluster } from "./sample_cluster.ts";
import { startStage } from "./stage.ts";

/** Milliseconds that are played at once before the page is shown, so that its charts are full. */
const PAST = 3_600_000;
/** Milliseconds between two steps in that past, and afterwards. A third of the pools poll at each step. */
const PAST_INTERVAL = 10_000;
const INTERVAL = 2000;

/** Keeps a sample Grid polled, and serves the scaler's pages on loopback, until the process is ended. */
export async function serveDemo(): Promise<never> {
  const cluster = new SampleCluster();
  // The clock moves only between steps, so the past is the same on any machine.
  let time = 0;
  const { settings } = startStage(() => cluster.response(), { HTTP_ADDRESS: "127.0.0.1:0", USAGE_TAG });
  const scaler = await startScaler(settings, () => time);
  const client = new KedaClient(scaler.address);

  async function step(turn: number): Promise<void> {
    cluster.advance(time);
    const polling = Object.entries(DAY_POOLS).filter((_, i) => turn === 0 || i % 3 === turn % 3);
    for (const [name, { metadata }] of polling) {
      // As for KEDA, a poll that fails changes nothing.
      const answer = await client.poll({ namespace: "selenium", name, scalerMetadata: metadata }).catch(
        () => {},
      );
      if (answer) cluster.scale(name, answer.metric);
    }
  }

  let turn = 0;
  for (await step(turn++); time < PAST; await step(turn++)) time += PAST_INTERVAL;
  console.log(`The status page of a sample Grid is at http://${scaler.httpAddress}/`);
  console.log("Press Ctrl-C to stop.");
  for (;; await step(turn++)) time += await delay(INTERVAL, INTERVAL);
}
