import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";

const LETTERS = "bcdfghjklmnpqrstvwxz";

/** Each pool runs a browser of its own name, so that pools share nothing. */
export const triggerOf = (name, more = {}) => ({ browserName: name, ...more });

/**
 * A response in which each pool has so many Jobs' Nodes in each state, and so many waiting requests.
 * A pool with a `run` shows its sessions, which are new whenever that changes, and belong to its `team`.
 */
export function responseOf(pools) {
  const [nodes, queue] = [[], []];
  for (
    const [name, { busy = 0, idle = 0, draining = 0, down = 0, waiting = 0, run, team }] of Object.entries(
      pools,
    )
  ) {
    const states = [
      ...Array.from({ length: busy }, (_, i) => ({
        busy: 1,
        ...run !== undefined &&
          { sessions: [{ id: `${name} ${run} ${i}`, capabilities: { "se:team": team } }] },
      })),
      ...Array(idle).fill({}),
      ...Array(draining).fill({ status: "DRAINING" }),
      ...Array(down).fill({ status: "DOWN" }),
    ];
    states.forEach((state, i) => {
      const pod = `${name}-k8vl9-w2x${LETTERS[Math.floor(i / 20)]}${LETTERS[i % 20]}`;
      nodes.push({
        stereotype: { browserName: name, platformName: "linux", "se:containerName": pod },
        ...state,
      });
    });
    queue.push(...Array(waiting).fill({ browserName: name }));
  }
  return sampleResponse(nodes, queue);
}
