// What the sessions' ids and capabilities add to the query of a real hub with 100 sessions and 500 queued requests.
// Each session reports what a real Chromium did. The queries take turns, so a drift of the machine hits them all.
import { table } from "../../src/base/text.ts";
import { queryText } from "../../src/grid/query.ts";
import { RealGrid } from "../support/selenium.ts";
import { percentile } from "./measure.ts";
import { POOL, request, times } from "./workloads.ts";

const [SESSIONS, QUEUED, WARM_UP, ROUNDS] = [100, 500, 150, 200];
const QUERIES = { "plain": [], "--http-address": ["id"], "--usage-tag": ["id", "capabilities"] };

await using grid = new RealGrid({ optimise: true });
await grid.hub();
await grid.node(grid.relay([SESSIONS, POOL]), { maxSessions: SESSIONS });
const ask = (i) => grid.session({ ...request(i), "se:team": `team-${i % 7}` });
await Promise.all(times(SESSIONS, ask));
times(QUEUED, ask);
await grid.queued(QUEUED);

const results = Object.entries(QUERIES).map(([name, fields]) => ({ name, fields, durations: [], bytes: 0 }));
for (let round = 0; round < WARM_UP + ROUNDS; round++) {
  for (const result of results) {
    const began = performance.now();
    const response = await fetch(grid.url, {
      method: "POST",
      headers: { "content-type": "application/json; charset=utf-8" },
      body: JSON.stringify({ query: queryText(result.fields) }),
    });
    result.bytes = (await response.bytes()).length;
    if (round >= WARM_UP) result.durations.push(performance.now() - began);
  }
}
const rows = results.map(({ name, durations, bytes }) => {
  const median = percentile(durations, 0.5);
  const ratio = median / percentile(results[0].durations, 0.5);
  return [name, median.toFixed(1), ratio.toFixed(2), (bytes / 1000).toFixed(0)];
});
console.log(table([["", "median ms", "ratio", "kB"], ...rows]).join("\n"));
