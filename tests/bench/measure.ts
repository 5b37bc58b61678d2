import net from "node:net";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { freePort, start, usageOf } from "../support/process.ts";
import { CLEAN, connect } from "../support/scaler.ts";
import { expected, POOL } from "./workloads.ts";

/** Milliseconds after which a round of polls is given up, and that scaler left out of the rest of the work. */
const PATIENCE = 20_000;
/** Nowhere to keep a cache. */
const AS_IN_A_CONTAINER = { DENO_DIR: "/dev/null/deno" };
export const SMALL = { nodes: 10, queued: 10 };

let polls = 0;

export async function startGrid(workload) {
  const script = import.meta.resolve("./grid.ts");
  const process = start([
    Deno.execPath(),
    "run",
    "--quiet",
    "--allow-net",
    "--allow-env",
    script,
    JSON.stringify(workload),
  ]);
  const { url, counters } = JSON.parse(
    await process.ready("its address", () => process.output.includes("\n") && process.output, 120_000),
  );
  return Object.assign(process, { url, served: async () => await (await fetch(counters)).json() });
}

/** Starts a scaler by its command, with LISTEN_ADDRESS set, or connects to one that runs at an address. */
export async function startContender({ name, command, address }) {
  const began = performance.now();
  const port = freePort();
  address ??= `127.0.0.1:${port}`;
  const process = command &&
    start(command.map((word) => word.replaceAll("{address}", address)), {
      env: { ...CLEAN, ...AS_IN_A_CONTAINER, LISTEN_ADDRESS: address },
    });
  while (process && !await once(net.connect(port, "127.0.0.1").end(), "connect").catch(() => false)) {
    await process.ready("it listens", () => delay(2, true));
  }
  const startMs = process && performance.now() - began;
  const [keda, prober] = [connect(address), connect(address)];
  await Promise.all(
    [keda, prober].map(({ client }) =>
      new Promise((resolve) => client.waitForReady(Date.now() + 5000, resolve))
    ),
  );
  return {
    name,
    keda,
    prober,
    startMs,
    usage: () => process && !process.status ? usageOf(process.pid) : {},
    async [Symbol.asyncDispose]() {
      for (const { client } of [keda, prober]) client.close();
      await process?.kill();
    },
  };
}

/** A URL that no scaler has seen, and the answer for it. */
export function unseen(grid, workload) {
  const extra = ++polls % 3;
  const url = `${grid.url}?poll=${polls}&extra=${extra}`;
  return [[{ ...POOL, url }, expected({ ...workload, queued: workload.queued + extra })]];
}

export const percentile = (times, p) =>
  times.toSorted((a, b) => a - b)[Math.min(times.length - 1, Math.floor(times.length * p))];

/** Times rounds of polls, and checks each answer. A round is a list of triggers with their answers, polled at once. */
export class Timing {
  times = [];
  wrong = 0;
  failed = 0;
  gaveUp = false;

  async round(keda, triggers) {
    const began = performance.now();
    const all = Promise.all(
      triggers.map(([metadata, answer], i) =>
        keda.poll(metadata, `pool-${i}`).then(({ metric, active }) => {
          if (metric !== answer || active !== answer > 0) this.wrong++;
        }, () => this.failed++)
      ),
    );
    const late = Promise.withResolvers();
    const timer = setTimeout(late.resolve, PATIENCE);
    this.gaveUp = !await Promise.race([all, late.promise]);
    clearTimeout(timer);
    this.times.push(performance.now() - began);
  }

  /** Rounds, one after the other, for so many milliseconds. */
  async rounds(keda, next, milliseconds) {
    const end = performance.now() + milliseconds;
    do {
      await this.round(keda, next());
    } while (!this.gaveUp && performance.now() < end);
  }
}

/** The p99 of health checks and of a small Grid's polls, while `work` runs. */
export async function meanwhile({ prober }, small, work) {
  const [health, poll] = [[], new Timing()];
  let working = true;
  const done = work.finally(() => working = false);
  while (working) {
    const began = performance.now();
    await prober.health().catch(() => poll.failed++);
    health.push(performance.now() - began);
    await poll.round(prober, unseen(small, SMALL));
    await delay(5);
  }
  await done;
  return {
    health: percentile(health, 0.99),
    poll: percentile(poll.times, 0.99),
    bad: poll.wrong + poll.failed,
  };
}
