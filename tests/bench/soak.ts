// Runs the built scaler under the poisoned allocator for a bounded time: 138 steady triggers, others that come, change
// and go, probes that reconnect each time, and a Grid that fails at random. Its argument is the number of minutes.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { status } from "@grpc/grpc-js";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { fakeGrid } from "../support/grid.ts";
import { usageOf } from "../support/process.ts";
import { connect, launch, POISON, runScaler } from "../support/scaler.ts";
import { percentile } from "./measure.ts";
import { POOL, request } from "./workloads.ts";

const minutes = Number(Deno.args[0] ?? 10);
assert.ok(minutes > 0 && minutes <= 120, "give the minutes, at most 120");
const end = Date.now() + minutes * 60_000;

const FAULTS = [
  () => {},
  (response) => response.destroy(),
  (response) => response.writeHead(503).end(),
  (response) => response.end('{"errors":[{"message":"down"}],"data":null}'),
  (response, body) => response.end(body.slice(0, -1 - Math.random() * 999)),
  (response, body) => response.write(body.slice(0, body.length / 2)),
  (response, body) => response.write(body.slice(0, body.length / 2), () => response.destroy()),
];
const versions = Array.from({ length: 138 }, (_, i) => `${100 + i}.0`);
const tally = { rounds: 0, right: 0, unavailable: 0, probes: 0 };
const samples = [];

using grid = await fakeGrid("");
const env = {
  SE_GRID_URL: grid.url,
  SE_GRID_HTTP_TIMEOUT: "1s",
  SE_GRID_SNAPSHOT_MAX_AGE: "200ms",
  HTTP_ADDRESS: "127.0.0.1:0",
};
await using scaler = await runScaler(
  { ...POISON, DENO_USE_CGROUPS: "1", ...env },
  { command: launch("dist/selenium-grid-scaler.js") },
);

// No Node ever comes. A pool that states its maximum is not late for that, so its number stays exact.
function check(metadata, name, expected) {
  return scaler.poll({ ...metadata, maxNodes: "1" }, name).then(({ metric }) => {
    assert.equal(metric, expected, name);
    tally.right++;
  }, (error) => {
    assert.deepEqual(
      [error.code, error.details.startsWith("Grid ")],
      [status.UNAVAILABLE, true],
      error.details,
    );
    tally.unavailable++;
  });
}

async function poll() {
  while (Date.now() < end) {
    const queued = versions.map(() => Math.floor(Math.random() * 8));
    const queue = versions.flatMap((browserVersion, i) =>
      Array.from({ length: queued[i] }, (_, n) => ({ ...request(n), browserVersion }))
    );
    const body = sampleResponse(
      [...versions.map((browserVersion) => ({ ...POOL, browserVersion })), { browserName: "opera" }].map((
        stereotype,
      ) => ({ stereotype, busy: 1 })),
      queue,
    );
    grid.answer = (response) =>
      Math.random() < 0.25
        ? FAULTS[Math.floor(Math.random() * FAULTS.length)](response, body)
        : response.end(body);
    const { rounds } = tally;
    await Promise.all([
      ...versions.map((browserVersion, i) =>
        check({ ...POOL, browserVersion }, browserVersion, queued[i] + 1)
      ),
      // One that is edited every few rounds.
      check({ browserName: "opera", sessionBrowserName: `${rounds >> 2}` }, "edited", 1),
      // One that polls for a few rounds and is never heard of again, and a whole fleet that does the same.
      check({ browserName: "firefox", spareNodes: "auto" }, `passing-${rounds >> 2}`, 0),
      check(
        { ...POOL, browserVersion: versions[0], url: `${grid.url}?${rounds >> 3}` },
        `guest-${rounds >> 3}`,
        queued[0] + 1,
      ),
    ]);
    tally.rounds++;
    // Longer than a snapshot is kept, so that the next round must see the next queue.
    await delay(250);
  }
}

async function probe() {
  while (Date.now() < end) {
    using kubelet = connect(scaler.address);
    assert.equal(await kubelet.health(), "SERVING");
    tally.probes++;
    await delay(20);
  }
}

async function sample() {
  while (Date.now() < end) {
    for (const path of ["/metrics", "/", "/status.json"]) await (await scaler.get(path)).text();
    samples.push(usageOf(scaler.pid));
    await delay(2000);
  }
}

await Promise.all([poll(), probe(), sample()]);
const quarter = (i, key) =>
  percentile(
    samples.slice(i * samples.length / 4, (i + 1) * samples.length / 4).map((each) => each[key]),
    0.5,
  );
const [memory, fds] = ["residentMiB", "fds"].map((key) =>
  [0, 1, 2, 3].map((i) => Math.round(quarter(i, key)))
);
console.log({
  minutes,
  ...tally,
  medianMiBByQuarter: memory,
  peakMiB: Math.round(samples.at(-1).peakMiB),
  fdsByQuarter: fds,
});

assert.ok(tally.right > 0 && tally.unavailable > 0);
assert.ok(fds[3] <= fds[0] + 1, "file descriptors grow");
// The first quarter is left out: in it, V8 compiles.
assert.ok(memory[3] <= memory[1] + 5, "memory grows");
assert.deepEqual(scaler.logs("uncaught error"), []);
assert.equal((await scaler.kill("SIGTERM")).code, 0);
