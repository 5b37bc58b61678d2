// How far the estimate of waits and session time is from the truth in the model: the lowest and highest of ten seeds.
import { table } from "../../src/base/text.ts";
import { account, sum, worldsOf } from "../support/usage.ts";

const SEEDS = 10;
const percent = (estimate, truth) => 100 * (estimate / truth - 1);
const ERRORS = {
  "count %": (estimate, truth) => percent(estimate.count, truth.count),
  "mean s": (estimate, truth) => estimate.mean - truth.mean,
  "p95 bucket": (estimate, truth) => estimate.p95Bucket - truth.p95Bucket,
  "abandoned": (estimate, truth) => estimate.abandoned - truth.abandoned,
  "tag %": (estimate, truth) => percent(estimate.seconds.api, truth.seconds.api),
};

const rows = [["", "true mean s", ...Object.keys(ERRORS)]];
for (const [interval, instances] of [[5, 1], [5, 2], [30, 1], [30, 2]]) {
  const runs = new Map();
  for (let seed = 1; seed <= SEEDS; seed++) {
    for (const [name, options] of worldsOf(seed, { interval, instances })) {
      runs.getOrInsert(name, []).push(await account(options));
    }
  }
  for (const [name, results] of runs) {
    const ranges = Object.values(ERRORS).map((errorOf) => {
      const errors = results.flatMap(({ truth, estimates }) => estimates.map((each) => errorOf(each, truth)));
      return `${Math.round(Math.min(...errors))} to ${Math.round(Math.max(...errors))}`;
    });
    const mean = sum(results.map(({ truth }) => truth.mean)) / SEEDS;
    rows.push([`${interval} s, ${instances} instance(s), ${name}`, mean.toFixed(0), ...ranges]);
  }
}
console.log(table(rows).join("\n"));
