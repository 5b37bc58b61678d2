import { KIB, MIB } from "../base/limits.ts";

/** What the peers of one listening port may use. docs/security.md lists these. */
export const PORT_LIMITS = {
  /** Open connections. */
  connections: 128,
  /** Further connections that wait to be let in. */
  arrivals: 1024,
  /** Bytes that all connections together may make the scaler hold. */
  held: 6 * MIB,
  /** Bytes charged for the objects of an open gRPC call or HTTP request, beside its content. */
  request: 8 * KIB,
  /** Bytes of one request's headers, and how many they may be. */
  headerBytes: 16 * KIB,
  headers: 64,
  /** Bytes of one gRPC message: four times a trigger with every value at its limit. */
  message: 256 * KIB,
  /** Calls at once on one connection. A client queues further ones, so this fails none. */
  calls: 256,
  /** Bytes of all polls in progress. Half is kept for connections that have been answered before. */
  polls: 6 * MIB,
  /** Bytes charged for a poll in progress, beside its trigger. */
  poll: 4 * KIB,
} as const;
