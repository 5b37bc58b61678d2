import net from "node:net";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { freePort, start, usageOf } from "../support/process.ts";
import { callsOf, CLEAN } from "../support/scaler.ts";
import { BareClient } from "./client.ts";
import { expected, POOL } from "./workloads.ts";

/** Milliseconds after which a round of polls is given up, and that scaler left out of the rest of the work. */
const PATIENCE = 20_000;
/** Nowhere to keep a cache, and what the base image sets. */
const AS_IN_A_CONTAINER = { DENO_DIR: "/dev/null/deno", DENO_USE_CGROUPS: "1" };
/** The cold figure is the median of so many first rounds of a new process. */
const COLD_ROUNDS = 10;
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
export async function startContender({ name, command, address, counting }, { env, enter = [] } = {}) {
  const began = performance.now();
  const port = freePort();
  address ??= `127.0.0.1:${port}`;
  const process = command &&
    start([...enter, ...command].map((word) => word.replaceAll("{address}", address)), {
      env: { ...CLEAN, ...AS_IN_A_CONTAINER, LISTEN_ADDRESS: address, ...env },
    });
  while (process && !await once(net.connect(port, "127.0.0.1").end(), "connect").catch(() => false)) {
    await process.ready("it listens", () => delay(2, true));
  }
  const startMs = process && performance.now() - began;
  const [keda, prober] = [callsOf(new BareClient(address)), callsOf(new BareClient(address))];
  return {
    name,
    counting,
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
  return [[{ ...POOL, url, unsafeSsl: "true" }, expected({ ...workload, queued: workload.queued + extra })]];
}

export const percentile = (times, p) =>
  times.toSorted((a, b) => a - b)[Math.min(times.length - 1, Math.floor(times.length * p))];

/** Times rounds of polls, and checks each answer. A round is a list of triggers with their answers, polled at once. */
class Timing {
  checks;
  times = [];
  wrong = 0;
  failed = 0;
  gaveUp = false;

  /** A fleet's first round cannot be checked, because its triggers are heard of one by one. */
  constructor({ skipFirst = false } = {}) {
    this.checks = !skipFirst;
  }

  async round({ keda, counting }, triggers) {
    const began = performance.now();
    const all = Promise.all(
      triggers.map(([metadata, answer], i) => this.#poll(keda, metadata, answer[counting], `pool-${i}`)),
    );
    const late = Promise.withResolvers();
    const timer = setTimeout(late.resolve, PATIENCE);
    this.gaveUp = !await Promise.race([all, late.promise]);
    clearTimeout(timer);
    this.times.push(performance.now() - began);
    this.checks = true;
  }

  /** Rounds, one after the other, for so many milliseconds. */
  async rounds(contender, next, milliseconds) {
    const end = performance.now() + milliseconds;
    do {
      await this.round(contender, await next());
    } while (!this.gaveUp && performance.now() < end);
  }

  /** Like KEDA, it repeats a failed poll once, at once. That poll still counts as failed. */
  async #poll(keda, metadata, answer, name) {
    const result = await keda.poll(metadata, name).catch(() => {
      this.failed++;
      return keda.poll(metadata, name).catch(() => {});
    });
    if (result && this.checks && (result.metric !== answer || result.active !== answer > 0)) this.wrong++;
  }
}

/** One scaler on one workload. `next` gives the triggers of a round. */
export class Run {
  #grid;
  #next;
  #idle;
  #untimed;
  #timed = new Timing();
  #small = new Timing();
  #health = [];
  #spent = { queries: 0, bytes: 0, cpuMs: 0 };
  /** Its last usage, once it has been given up on. */
  #stopped;

  constructor(contender, grid, next, options) {
    this.#untimed = new Timing(options);
    this.contender = contender;
    this.#grid = grid;
    this.#next = next;
    this.#idle = contender.usage();
  }

  get faults() {
    return [this.#untimed, this.#timed, this.#small].reduce(
      (sum, { wrong, failed, gaveUp }) => sum + wrong + failed + gaveUp,
      0,
    );
  }

  /** A time is no basis for a ratio if any poll in it failed. */
  get isSound() {
    return this.#timed.failed === 0 && !this.#stopped;
  }

  warmUp(milliseconds) {
    return this.#poll(this.#untimed, milliseconds);
  }

  async measure(milliseconds) {
    const totals = async () => ({ ...await this.#grid.served(), ...this.contender.usage() });
    const before = await totals();
    await this.#poll(this.#timed, milliseconds);
    const after = await totals();
    for (const key in this.#spent) this.#spent[key] += after[key] - before[key];
  }

  /** Times health checks and a small Grid's polls while the workload is polled. */
  async probe(milliseconds) {
    if (this.#stopped) return;
    await using small = await startGrid(SMALL);
    const { prober } = this.contender;
    let working = true;
    const work = this.#poll(this.#untimed, milliseconds).finally(() => working = false);
    while (working) {
      const began = performance.now();
      await prober.health().catch(() => this.#small.failed++);
      this.#health.push(performance.now() - began);
      await this.#small.round({ ...this.contender, keda: prober }, unseen(small, SMALL));
      await delay(5);
    }
    await work;
  }

  figures() {
    const { times, wrong, failed } = this.#timed;
    const answered = this.#stopped ? [] : times;
    return {
      "rounds": times.length,
      wrong,
      failed,
      "median": percentile(answered, 0.5),
      "p99": percentile(answered, 0.99),
      "cold": percentile(this.#untimed.times.slice(0, COLD_ROUNDS), 0.5),
      "first": this.#untimed.times[0],
      "queries": this.#spent.queries / times.length,
      "kB": this.#spent.bytes / 1000 / times.length,
      "CPU": this.#spent.cpuMs / times.length,
      "peak MiB": (this.#stopped ?? this.contender.usage()).peakMiB,
      "idle MiB": this.#idle.residentMiB,
      "start": this.contender.startMs,
      "start CPU": this.#idle.cpuMs,
      "health p99": percentile(this.#health, 0.99),
      "small p99": percentile(this.#small.times, 0.99),
    };
  }

  async #poll(timing, milliseconds) {
    if (this.#stopped) return;
    await timing.rounds(this.contender, this.#next, milliseconds);
    if (!timing.gaveUp) return;
    // One that is still counting would slow the other.
    this.#stopped = this.contender.usage();
    await this.contender[Symbol.asyncDispose]();
  }
}
