import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { until } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

const many = (count, each) => Array.from({ length: count }, (_, i) => each(i));

Deno.test("200 Grids wait their turn and none fails, while the scaler's own Grid waits for nobody", async () => {
  const waiting = [];
  using grids = await fakeGrid((response) => waiting.push(response));
  using own = await fakeGrid(queueOf(1));
  await using scaler = await runScaler({ SE_GRID_URL: own.url, SE_GRID_HTTP_TIMEOUT: "60s" });
  const calls = many(200, (i) => scaler.metric({ ...CHROME, url: `${grids.url}/${i}` }, `pool-${i}`));
  await until("64 queries", () => waiting.length === 64);
  assert.equal(await scaler.metric(CHROME), 1);
  assert.equal(waiting.length, 64);
  grids.answer = queueOf(2);
  for (const response of waiting) response.end(grids.answer);
  assert.deepEqual(await Promise.all(calls), Array(200).fill(2));
});

Deno.test("Grids that have timed out keep to a lane of their own, and leave a healthy one its turn", async () => {
  using hung = await fakeGrid(() => {});
  using healthy = await fakeGrid(queueOf(1));
  await using scaler = await runScaler({ SE_GRID_HTTP_TIMEOUT: "3s" });
  const round = () =>
    Promise.all(
      many(70, (i) => scaler.metric({ ...CHROME, url: `${hung.url}/${i}` }, `pool-${i}`).catch(String)),
    );
  await round();
  await scaler.logged("Grid is failing", 70);

  const before = hung.requests.length;
  const again = round();
  await until("the lane to fill", () => hung.requests.length >= before + 16);
  assert.equal(await scaler.metric(healthy.chrome), 1);
  assert.ok((await again).some((error) => /RESOURCE_EXHAUSTED.*got no turn within 4000 ms/.test(error)));
});

Deno.test("after a pause of the process, no call gets a snapshot from before it", async () => {
  const waiting = [];
  using grid = await fakeGrid((response) => waiting.push(response));
  await using scaler = await runScaler({ SE_GRID_HTTP_TIMEOUT: "60s", SE_GRID_SNAPSHOT_MAX_AGE: "1s" });
  const early = scaler.metric(grid.chrome);
  await until("the query", () => waiting.length === 1);
  Deno.kill(scaler.pid, "SIGSTOP");
  await delay(100);
  waiting[0].end(queueOf(1));
  await delay(2000);
  grid.answer = queueOf(5);
  const late = scaler.metric(grid.chrome);
  Deno.kill(scaler.pid, "SIGCONT");
  assert.deepEqual([await early, await late], [5, 5]);
});

Deno.test("a pause that outlasts the timeout is not blamed on the Grid", async () => {
  using grid = await fakeGrid(() => {});
  await using scaler = await runScaler({ SE_GRID_HTTP_TIMEOUT: "3s" });
  const call = scaler.fails(
    grid.chrome,
    "UNAVAILABLE",
    /was not read within 3000 ms: the scaler was short of CPU, or paused/,
  );
  await until("the query", () => grid.requests.length === 1);
  Deno.kill(scaler.pid, "SIGSTOP");
  await delay(4500);
  Deno.kill(scaler.pid, "SIGCONT");
  await call;
});
