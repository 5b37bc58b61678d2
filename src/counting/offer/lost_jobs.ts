// When the hub restarts, a busy Job's Node never registers again, but its pod runs on. KEDA's default strategy takes
// such a lost Job for one that is on its way, and starts one Job too few for each. The scaler cannot see the pods, so it
// only suspects lost Jobs, and asks for more on their account only once the pool is late.

/** Milliseconds for which Jobs stay suspected if the Grid never failed. Tests often end together by themselves. */
const MEMORY = 600_000;

export interface LostJobs {
  readonly count: number;
  /** When they were first and last suspected. */
  readonly since: number;
  readonly last: number;
  /**
   * The Grid failed as they went. Then they stay suspected until a batch comes whole, because a pod stays for its
   * Node's session timeout, which may be hours.
   */
  readonly afterFailure: boolean;
}

/** What became of a pool's Nodes between two snapshots. */
export interface Loss {
  /** In the first: its Nodes together with those on their way, and its busy Nodes. */
  readonly expected: number;
  readonly wereBusy: number;
  /** In the second: the Nodes that have gone, and those that it has. */
  readonly departed: number;
  readonly present: number;
  readonly wasFailing: boolean;
}

export function lostJobsAfter(before: LostJobs | undefined, loss: Loss, now: number): LostJobs | undefined {
  const { expected, wereBusy, departed, present, wasFailing } = loss;
  const standing = before && (before.afterFailure || now - before.last < MEMORY) ? before : undefined;
  // A test may have begun after the last snapshot, so after a failure every missing Job is suspected.
  const count = departed < wereBusy ? 0 : Math.max(wereBusy, wasFailing ? expected - present : 0);
  if (count === 0) return standing;
  return {
    count: Math.max(count, standing?.count ?? 0),
    since: standing?.since ?? now,
    last: now,
    afterFailure: wasFailing || (standing?.afterFailure ?? false),
  };
}
