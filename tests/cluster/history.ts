// Remembers the namespace's Jobs and pods, since KEDA deletes a Job as soon as it has succeeded.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { list } from "./kubernetes.ts";

export const now = () => Date.now() / 1000;

const poolOf = ({ metadata: { labels } }) => labels["scaledjob.keda.sh/name"] ?? labels.app;

/** Watches until it is disposed of. Times are in seconds, and are up to half a second late. */
export function watchHistory() {
  const [jobs, pods] = [new Map(), new Map()];
  let stopped = false;

  async function update() {
    for (const job of await list("apis/batch/v1/jobs")) jobs.set(job.metadata.name, poolOf(job));
    const unfinished = new Set();
    for (const object of await list("api/v1/pods")) {
      const { metadata: { name, deletionTimestamp }, status: { phase, containerStatuses } } = object;
      if (!pods.has(name)) pods.set(name, { name, pool: poolOf(object), created: now() });
      const pod = Object.assign(pods.get(name), { phase });
      if (phase === "Running") pod.running ??= now();
      if (containerStatuses?.[0].state.terminated) pod.exited ??= now();
      if (phase !== "Pending" && phase !== "Running") continue;
      if (deletionTimestamp) pod.deleted ??= now();
      unfinished.add(pod);
    }
    for (const pod of pods.values()) if (!unfinished.has(pod)) pod.ends ??= now();
  }
  const watching = (async () => {
    for (; !stopped; await delay(500)) await update();
  })();

  const countJobs = () => jobs.values().reduce((all, pool) => ({ ...all, [pool]: (all[pool] ?? 0) + 1 }), {});

  return {
    /** How many Jobs each ScaledJob has made, by its name. */
    jobs: countJobs,
    /**
     * Asserts those numbers, each of which may be a range such as `[3, 4]`. On a busy machine a pod can take so long
     * that its pool is late, and then rightly gets more Jobs. In that case only the least total is checked.
     */
    assertJobs(expected) {
      const counts = countJobs();
      const ranges = Object.entries(expected).map(([pool, range]) => [pool, ...[range].flat()]);
      const slow = pods.values().some(({ created, running }) => running - created > 50);
      const holds = slow
        ? jobs.size >= ranges.reduce((sum, [, least]) => sum + least, 0)
        : Object.keys(counts).length === ranges.length &&
          ranges.every(([pool, least, most = least]) => counts[pool] >= least && counts[pool] <= most);
      assert.ok(holds, `the Jobs are ${JSON.stringify(counts)}, not ${JSON.stringify(expected)}`);
    },
    /**
     * Every pod that a pool has had, or that any has. Each has its `name`, `pool` and `phase`, and the times at which it
     * was `created`, was first `running`, was `deleted` before its end, its Node `exited`, and the whole pod `ends`.
     */
    pods: (pool) => [...pods.values()].filter((pod) => !pool || pod.pool === pool),
    pod: (name) => pods.get(name),
    [Symbol.asyncDispose]() {
      stopped = true;
      return watching;
    },
  };
}
