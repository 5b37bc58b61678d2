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
  /** Characters of a trigger's `capabilities` or `url`. */
  capabilities: 8 * KIB,
  /** Characters of a trigger's user name, password or token. */
  credential: 16 * KIB,
  /** Characters of a browser name, version or platform. */
  name: 256,
  /** Grid queries in flight at once. */
  queries: 64,
  /** Bytes of one gRPC message: more than any Kubernetes object, so that GetMetricSpec never fails. */
  message: 2 * MIB,
  /** Open connections to one listening port. */
  connections: 512,
  /** Triggers, and Grids, that logs and metrics remember. */
  remembered: 1000,
  rememberedGrids: 100,
} as const;
