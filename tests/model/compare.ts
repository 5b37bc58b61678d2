// Runs the same world with both ways of counting, for the tests of cost and for the benchmark that reports it.
import { REPEAT, soundFleet } from "./fleets.ts";
import { LEAD, type Options, TAIL, World } from "./world.ts";

type Figures = ReturnType<World["figures"]>;

export async function figuresFor(options: Options, from = 0): Promise<Figures> {
  return (await new World(options).run(TAIL)).figures(from);
}

/** `isBlind` says that KEDA's number read less than a Deployment's busy Nodes, and so saved Node time at their risk. */
export async function bothCountings(
  options: Options,
  from = 0,
): Promise<{ fleet: Figures; keda: Figures; isBlind: boolean }> {
  let isBlind = false;
  const keda = await figuresFor({
    ...options,
    env: { COUNTING: "keda" },
    onPoll: (pool, { metric }) => isBlind ||= pool.kind === "replica" && metric < pool.busyNodes,
  }, from);
  return { fleet: await figuresFor(options, from), keda, isBlind };
}

/** A sound fleet without its restarts, and without the first run of its suites, in which slow pods are learnt. */
export function onceLearnt(seed: number): ReturnType<typeof bothCountings> {
  return bothCountings({ ...soundFleet(seed), events: [] }, LEAD + REPEAT);
}
