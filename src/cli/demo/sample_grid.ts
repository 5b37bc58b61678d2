type Capabilities = Record<string, unknown>;

/** A Node with slots of one stereotype. */
export interface SampleNode {
  readonly stereotype: Capabilities;
  readonly slots?: number;
  readonly busy?: number;
  readonly status?: string;
  readonly id?: string;
  /** What to show of its sessions, which are otherwise `busy` many without an id. */
  readonly sessions?: readonly { id: string; capabilities?: Capabilities }[];
}

/** A response as the Grid writes it: indented, and with JSON inside its strings. */
export function sampleResponse(nodes: SampleNode[], queue: Capabilities[]): string {
  return gridJson({
    data: {
      nodesInfo: {
        nodes: nodes.map((
          { id, stereotype, slots = 1, sessions = [], busy = sessions.length, status = "UP" },
        ) => ({
          id,
          status,
          sessionCount: busy,
          maxSession: slots,
          stereotypes: gridJson([{ slots, stereotype }]),
          sessions: Array.from({ length: busy }, (_, i) => ({
            id: sessions[i]?.id,
            capabilities: sessions[i]?.capabilities && gridJson(sessions[i].capabilities),
            slot: { stereotype: gridJson(stereotype) },
          })),
        })),
      },
      sessionsInfo: { sessionQueueRequests: queue.map(gridJson) },
    },
  });
}

export function gridJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replaceAll("/", "\\u002f");
}
