import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { queryText } from "../../src/grid/query.ts";
import { freePort, start, usageOf } from "../support/process.ts";
import { CLEAN } from "../support/scaler.ts";
import { BareClient } from "./client.ts";

/** Milliseconds after which a round is given up, and that scaler left out of the rest of the row. */
const GIVE_UP_AFTER = 20_000;
/** These Grids start no Nodes, so after a minute their pools are late, and the right answers no longer known. */
const CHECK_FOR = 60_000;
/** As in a container there is nowhere to keep a cache. Without a warm-up, every timed poll counts the whole fleet. */
const ENV = { ...CLEAN, DENO_DIR: "/dev/null/deno", DENO_USE_CGROUPS: "1", WARM_UP: "0" };
/** The pages are read after the first round, and then once in so many. */
const ROUNDS_PER_READING = 5;

export const percentile = (times, p) =>
  times.toSorted((a, b) => a - b)[Math.min(times.length - 1, Math.floor(times.length * p))];

export async function startGrid(workload) {
  const script = [import.meta.resolve("./grid.ts"), JSON.stringify(workload)];
  const process = start([Deno.execPath(), "run", "--quiet", "--allow-net", "--allow-env", ...script]);
  await process.ready("its ports", () => process.output.includes("\n"), 120_000);
  const [grid, counters] = JSON.parse(process.output).map((port) => `http://127.0.0.1:${port}`);
  return Object.assign(process, {
    url: `${grid}/graphql`,
    served: async () => (await fetch(counters)).json(),
  });
}

/** The timed rounds of one contender, and what the Grid served in each. */
class Rounds {
  #grid;
  #all = [];

  constructor(grid) {
    this.#grid = grid;
  }

  get count() {
    return this.#all.length;
  }

  async time(round) {
    const before = await this.#grid.served();
    const began = performance.now();
    await round();
    const ms = performance.now() - began;
    const { queries, bytes, took } = await this.#grid.served();
    const [asked, kB] = [queries - before.queries, (bytes - before.bytes) / 1000];
    this.#all.push({ ms, asked, kB, own: took && asked === 1 ? ms - took : undefined });
  }

  figures() {
    const at = (p, key) => percentile(this.#all.flatMap((round) => round[key] ?? []), p);
    return {
      "rounds": this.count,
      "median": at(0.5, "ms"),
      "slowest": at(1, "ms"),
      "beyond the Grid's time": at(0.5, "own"),
      "queries": at(0.5, "asked"),
      "kB": at(0.5, "kB"),
    };
  }
}

/** Sends this scaler's query on a kept connection, and throws the answer away. No scaler can be quicker. */
export function bareQuery(grid) {
  const rounds = new Rounds(grid);
  const agent = new http.Agent({ keepAlive: true });
  const options = { method: "POST", agent, headers: { "content-type": "application/json; charset=utf-8" } };
  async function ask() {
    const request = http.request(grid.url, options).end(JSON.stringify({ query: queryText([]) }));
    const [response] = await once(request, "response");
    if (response.statusCode !== 200) throw new Error(`the bare query got ${response.statusCode}`);
    await once(response.resume(), "end");
  }
  return {
    name: "query",
    timedRound: () => rounds.time(ask),
    figures: () => rounds.figures(),
    [Symbol.dispose]: () => agent.destroy(),
  };
}

/** Starts a scaler by its command, with LISTEN_ADDRESS set, or connects to one that runs at an address. */
export async function startContender({ name, command, address, counting, pages }, grid, enter = []) {
  const began = performance.now();
  const port = freePort();
  address ??= `127.0.0.1:${port}`;
  const httpAddress = pages ? `127.0.0.1:${freePort()}` : "";
  const words = command && [...enter, ...command].map((word) => word.replaceAll("{address}", address));
  const process = words &&
    start(words, { env: { ...ENV, LISTEN_ADDRESS: address, HTTP_ADDRESS: httpAddress } });
  await process?.ready(
    "it listens",
    () => once(net.connect(port, "127.0.0.1").end(), "connect").catch(() => {}),
  );
  const startMs = process && performance.now() - began;
  const usage = () => process && !process.status ? usageOf(process.pid) : {};
  const idle = usage();
  const client = new BareClient(address);
  const stop = () => Promise.all([client.close(), process?.kill()]);
  const rounds = new Rounds(grid);
  const faults = { wrong: 0, failed: 0 };
  const readings = [];
  let beforeTiming, gaveUp;

  /** Like KEDA, it repeats a failed poll once, at once. That poll still counts as failed. */
  async function poll({ ref, answer }) {
    const result = await client.poll(ref).catch(() => {
      faults.failed++;
      return client.poll(ref).catch(() => {});
    });
    const isChecked = result && beforeTiming && performance.now() - began < CHECK_FOR;
    const right = answer[counting];
    if (isChecked && (result.metric !== right || result.active !== right > 0)) faults.wrong++;
  }

  /** Polls these triggers at once. */
  async function round(triggers) {
    if (gaveUp) return;
    const late = delay(GIVE_UP_AFTER, false, { ref: false });
    if (await Promise.race([Promise.all(triggers.map(poll)), late])) return;
    // One that is still counting would slow the other.
    gaveUp = usage();
    await stop();
  }

  async function readPages() {
    const { cpuMs } = usage();
    let text;
    for (const path of ["/", "/status.json", "/metrics"]) {
      text = await (await fetch(`http://${httpAddress}${path}`)).text();
    }
    readings.push({ cpuMs: usage().cpuMs - cpuMs, series: text.match(/^\w/gm).length });
  }

  return {
    name,
    round,
    async timedRound(triggers) {
      beforeTiming ??= usage();
      await rounds.time(() => round(triggers));
      if (pages && rounds.count % ROUNDS_PER_READING === 1) await readPages().catch(() => faults.failed++);
    },
    figures() {
      const { cpuMs, peakMiB } = gaveUp ?? usage();
      const pagesMs = readings.reduce((sum, { cpuMs }) => sum + cpuMs, 0);
      return {
        ...rounds.figures(),
        ...gaveUp && { median: NaN, slowest: NaN },
        ...faults,
        "CPU": gaveUp ? NaN : (cpuMs - beforeTiming.cpuMs - pagesMs) / rounds.count,
        ...pages && { "pages' CPU": pagesMs / readings.length, "series": readings.at(-1)?.series },
        "peak MiB": peakMiB ?? NaN,
        "idle MiB": idle.residentMiB,
        "start": startMs,
      };
    },
    [Symbol.asyncDispose]: stop,
  };
}
