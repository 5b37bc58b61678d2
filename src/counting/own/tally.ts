// Counts each Node once, so that the pools and the remainder add up to the Grid. A census may count one twice.
import type { GridNode } from "../snapshot.ts";
import { type Census, stateOf } from "./census.ts";
import type { Holding } from "./holding.ts";

/** Some Nodes by their state, and their sessions. */
export interface Tally {
  readonly states: Census["states"];
  /** As {@link GridNode.sessions}, and how many more are still starting. Both are empty if the snapshot has no sessions. */
  readonly sessions: number[];
  starting: number;
}

/** A Node that several pools count goes to the one whose name it bears, or else to the first of them. */
export function talliesOf(
  nodes: readonly GridNode[],
  holdings: readonly Holding[],
): { owned: Tally[]; unowned: Tally } {
  const [owned, unowned] = [holdings.map(emptyTally), emptyTally()];
  const tallies = new Map<GridNode, Tally>();
  for (const byName of [true, false]) {
    holdings.forEach(({ groups, named }, i) => {
      for (const group of groups) {
        if (named.includes(group) !== byName) continue;
        for (const { node } of group.slots) tallies.getOrInsert(node, owned[i]!);
      }
    });
  }
  for (const node of nodes) {
    const tally = tallies.get(node) ?? unowned;
    tally.states[stateOf(node)]++;
    if (!node.sessions) continue;
    for (const id of node.sessions) tally.sessions.push(id);
    tally.starting += node.sessionCount - node.sessions.length;
  }
  return { owned, unowned };
}

export function emptyTally(): Tally {
  return { states: { busy: 0, idle: 0, draining: 0, down: 0 }, sessions: [], starting: 0 };
}
