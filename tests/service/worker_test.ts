import assert from "node:assert/strict";
import config from "../../deno.json" with { type: "json" };
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { denoFlags, GENERAL } from "../../src/cli/permissions.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { tempDir, until } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

/** The real server, with a Worker that a response can make misbehave. */
async function withFaultyWorker(env) {
  using dir = tempDir();
  const url = (path) => import.meta.resolve(`../../${path}`);
  const faulty = dir.write(
    "url.js",
    `export const WORKER_URL = new URL("${url("tests/support/faulty_worker.ts")}");`,
  );
  const imports = dir.write(
    "imports.json",
    JSON.stringify({ imports: { ...config.imports, [url("workers/url.ts")]: faulty } }),
  );
  const command = [
    Deno.execPath(),
    "run",
    "--quiet",
    ...denoFlags(GENERAL),
    `--import-map=${imports}`,
    "src/main.ts",
  ];
  return await runScaler({ WARM_UP: "0", ...env }, { command });
}

const answers = (scaler, metadata) =>
  until("an answer", () => scaler.metric(metadata).catch(() => {}), 60_000);

Deno.test("a Worker has no permissions; one that dies fails only its calls, and what was learnt outlasts it", async () => {
  using grid = await fakeGrid("permissions");
  using other = await fakeGrid(queueOf(8));
  await using scaler = await withFaultyWorker({ SE_GRID_HTTP_TIMEOUT: "60s" });
  await scaler.fails(grid.chrome, "UNAVAILABLE", /may: $/);

  // A Node with four slots comes and goes.
  const metric = () => scaler.metric(other.chrome, "other");
  assert.equal(await metric(), 8);
  other.answer = sampleResponse([{ stereotype: { ...CHROME, "se:containerName": "other-0" }, slots: 4 }], []);
  await metric();
  other.answer = queueOf(8);
  grid.answer = "crash";
  await scaler.fails(grid.chrome, "UNAVAILABLE", /Worker died/);
  assert.equal(await metric(), 2);
});

Deno.test("the Worker lets go of every snapshot: expired or failed", async () => {
  using grid = await fakeGrid(queueOf(1));
  await using scaler = await withFaultyWorker({ SE_GRID_SNAPSHOT_MAX_AGE: "20ms" });
  for (grid.answer of [queueOf(1), "{]", queueOf(2).slice(0, -5), queueOf(3)]) {
    await Promise.allSettled(["a", "b", "c"].map((name) => scaler.poll(grid.chrome, name)));
  }
  grid.answer = "snapshots";
  await until(
    "only the one that asks",
    () => scaler.metric(grid.chrome).catch(({ details }) => /holds 1$/.test(details)),
  );
});

Deno.test("a long count leaves health free, and ends the call at its deadline", async () => {
  using grid = await fakeGrid(queueOf(1));
  await using scaler = await withFaultyWorker({ SE_GRID_HTTP_TIMEOUT: "2s", HTTP_ADDRESS: "127.0.0.1:0" });
  await answers(scaler, grid.chrome);
  grid.answer = `{"extensions":"slow",${queueOf(1).slice(1)}`;
  let waiting = true;
  const late = scaler.fails(grid.chrome, "UNAVAILABLE", /was not counted within 3000 ms; .*CPU/).finally(() =>
    waiting = false
  );
  await until("the query", () => grid.requests.length > 1);
  for (let i = 0; i < 20; i++) assert.deepEqual([await scaler.health(), waiting], ["SERVING", true]);
  await late;
  const { grids } = await (await scaler.get("/status.json")).json();
  assert.equal(grids[0].findings[0].type, "scaler-failing");

  grid.answer = queueOf(2);
  assert.equal(await answers(scaler, grid.chrome), 2);
  assert.doesNotMatch(scaler.output, /Worker died/);
});
