// Runs the same world with both ways of counting, for the tests of cost and for the benchmark that reports it.
import { type Options, TAIL, World } from "./world.ts";

type Figures = ReturnType<World["figures"]>;

export async function figuresFor(options: Options): Promise<Figures> {
  return (await new World(options).run(TAIL)).figures();
}

/** `isBlind` says that KEDA's number read less than a Deployment's busy Nodes, and so saved Node time at their risk. */
export async function bothCountings(
  options: Options,
): Promise<{ fleet: Figures; keda: Figures; isBlind: boolean }> {
  let isBlind = false;
  const keda = await figuresFor({
    ...options,
    env: { COUNTING: "keda" },
    onPoll: (pool, { metric }) => isBlind ||= pool.kind === "replica" && metric < pool.busyNodes,
  });
  return { fleet: await figuresFor(options), keda, isBlind };
}
