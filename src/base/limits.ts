export const KIB = 1024;
export const MIB = 1024 * KIB;

/** Every stated limit. Together they keep the process inside 128Mi; docs/security.md lists them. */
export const LIMITS = {
  /** Bytes of one Grid response. */
  response: 512 * MIB,
  /** Depth of a Grid response outside its strings, and of a trigger's `capabilities`. */
  nesting: 64,
  /** Depth of the JSON inside one queued request or stereotype. */
  embeddedNesting: 100_000,
  /** Bytes kept of one queued request or stereotype. */
  keptOfOne: 2 * MIB,
  /** Bytes kept of one snapshot. */
  kept: 16 * MIB,
  /** Bytes kept of all snapshots that calls are waiting for, and of those that are kept for reuse. */
  keptOfAll: 18 * MIB,
  reused: 10 * MIB,
  /** Bytes that are remembered of all Grids between their snapshots. */
  remembered: 6 * MIB,
  /** Unlike stereotypes on one Node. */
  stereotypes: 1000,
  /** Pairs of a pool and a kind of request that it could take, in one plan; and again for kinds of Node. */
  claims: 50_000,
  /** Triggers that poll one Grid. */
  triggers: 1000,
  /** Bytes of the triggers for the scaler's own Grid, and again of all others. */
  triggerBytes: 2 * MIB,
  /** Grids that one resource polls. Beyond that, the oldest are taken for edits. */
  gridsOfResource: 8,
  /** Characters of a trigger's `capabilities` or `url`. */
  capabilities: 8 * KIB,
  /** Characters of a trigger's user name, password or token. */
  credential: 16 * KIB,
  /** Characters of a browser name, version or platform. */
  name: 256,
  /** Queries in flight at once: to the scaler's own Grid, to those that timed out last time, and to the others. */
  queries: { own: 4, hung: 16, healthy: 64 },
  /** Grids whose queries the metrics show. */
  rememberedGrids: 100,
} as const;
