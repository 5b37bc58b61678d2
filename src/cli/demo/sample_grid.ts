type Capabilities = Record<string, unknown>;

/** A Node with slots of one stereotype. */
export interface SampleNode {
  readonly stereotype: Capabilities;
  readonly slots?: number;
  readonly busy?: number;
  readonly status?: string;
}

/** A response as the Grid writes it: indented, and with JSON inside its strings. */
export function sampleResponse(nodes: SampleNode[], queue: Capabilities[]): string {
  return gridJson({
    data: {
      nodesInfo: {
        nodes: nodes.map(({ stereotype, slots = 1, busy = 0, status = "UP" }) => ({
          status,
          sessionCount: busy,
          maxSession: slots,
          stereotypes: gridJson([{ slots, stereotype }]),
          sessions: Array(busy).fill({ slot: { stereotype: gridJson(stereotype) } }),
        })),
      },
      sessionsInfo: { sessionQueueRequests: queue.map(gridJson) },
    },
  });
}

export function gridJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replaceAll("/", "\\u002f");
}
