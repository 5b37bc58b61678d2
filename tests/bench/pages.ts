// What the status page, /status.json and /metrics cost the built scaler when 1,000 triggers have an hour of history.
// It runs in a cgroup of 128 MiB where the machine allows one.
import { setTimeout as delay } from "node:timers/promises";
import { table } from "../../src/base/text.ts";
import { podLimits } from "../support/cgroup.ts";
import { fakeGrid } from "../support/grid.ts";
import { responseOf, triggerOf } from "../support/pools.ts";
import { mustRun, usageOf } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";
import { percentile } from "./measure.ts";

const BUNDLE = "dist/selenium-grid-scaler.js";
const NAMES = Array.from({ length: 1000 }, (_, i) => `selenium-node-chrome-${1000 + i}`);
/** How many of the pools have work. */
const BUSY = Number(Deno.args[0] ?? NAMES.length);
const PATHS = ["/", "/status.json", "/metrics"];
const ROUNDS = 7;
/** Milliseconds between two readings of each path, and between two rounds of polls. */
const [READ_EVERY, REST] = [5000, 3000];

/** One Node and two requests for each busy pool. They move between those, so that every chart is jagged. Three teams run tests in each. */
function responseAt(minute) {
  const counts = (turn) => ({
    busy: turn % 2,
    idle: Number(turn % 4 < 2),
    waiting: turn % 5,
    run: turn,
    team: `team-${turn % 3}`,
  });
  return responseOf(Object.fromEntries(NAMES.slice(0, BUSY).map((name, i) => [name, counts(i + minute)])));
}

async function measure(isRead) {
  using grid = await fakeGrid();
  const env = {
    SE_GRID_URL: grid.url,
    LISTEN_ADDRESS: "127.0.0.1:0",
    HTTP_ADDRESS: isRead ? "127.0.0.1:0" : "",
    USAGE_TAG: isRead ? "se:team" : "",
    SE_GRID_SNAPSHOT_MAX_AGE: "1s",
  };
  const flags = await mustRun([Deno.execPath(), "run", "--allow-env", BUNDLE, "permissions"], { env });
  const preload = `--preload=${import.meta.resolve("./skip_ahead.js")}`;
  await using pod = await podLimits("memory");
  if (!pod.limited) console.log("No cgroup can be made here, so memory is not limited.");
  const command = [
    ...pod.enter,
    Deno.execPath(),
    "run",
    "--quiet",
    ...flags.trim().split("\n"),
    preload,
    BUNDLE,
  ];
  await using scaler = await runScaler(env, { command });
  const ask = (name) => scaler.metric(triggerOf(name), name);
  for (let minute = 0; minute < 60; minute++) {
    grid.answer = responseAt(minute);
    // Each plan is for all pools, so polls five minutes apart are enough to fill their histories.
    await Promise.all(NAMES.filter((_, i) => i % 5 === minute % 5).map(ask));
    Deno.kill(scaler.pid, "SIGUSR2");
    await delay(20);
  }

  async function read(path) {
    const response = await scaler.get(path);
    if (!response.ok) throw new Error(`${path} gave ${response.status}`);
    return (await response.bytes()).length;
  }
  const [paths, queries, rounds, checks] = [isRead ? PATHS : [], grid.requests.length, [], []];
  const readers = paths.map(async (path) => {
    for (; rounds.length < ROUNDS; await delay(READ_EVERY)) await read(path);
  });
  while (rounds.length < ROUNDS) {
    // A health check shows how long a call waits for the main thread.
    for (const end = performance.now() + REST; performance.now() < end; await delay(10)) {
      checks.push(await timed(scaler.health));
    }
    // By now all pools are in the plan, and so each gets its histogram and its tags.
    grid.answer = responseAt(rounds.length + 60);
    rounds.push(await timed(() => Promise.all(NAMES.map((name) => scaler.poll(triggerOf(name), name)))));
  }
  await Promise.all(readers);
  const queried = grid.requests.length - queries;

  if (isRead) {
    const metrics = await (await scaler.get("/metrics")).text();
    const count = (name) => metrics.split(`_${name}{`).length - 1;
    console.log(
      `${count("queue_wait_seconds_count")} histograms, ${count("session_seconds_total")} series of tags`,
    );
  }
  for (const path of paths) {
    const before = usageOf(scaler.pid).cpuMs;
    const sizes = await Array.fromAsync({ length: ROUNDS }, () => read(path));
    const cpuMs = (usageOf(scaler.pid).cpuMs - before) / ROUNDS;
    console.log(`${path}: ${(sizes[0] / 1e6).toFixed(1)} MB, for ${cpuMs.toFixed(0)} ms of CPU`);
  }
  if (pod.limited) {
    const charged = await mustRun(["cat", `${pod.enter.at(-1)}/memory.max_usage_in_bytes`]);
    console.log(`The cgroup was charged at most ${(charged / 2 ** 20).toFixed(0)} MiB.`);
  }
  const times = [percentile(rounds, 0.5), percentile(checks, 0.5), percentile(checks, 0.99)];
  return [usageOf(scaler.pid).peakMiB, queried, ...times].map((figure) => figure.toFixed(0));
}

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

console.log(
  table([
    ["", "peak MiB", "queries", "round ms", "health ms", "its p99"],
    ["all three read", ...await measure(true)],
    ["no HTTP address", ...await measure(false)],
  ]).join("\n"),
);
