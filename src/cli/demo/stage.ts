import { readSettings, type Settings } from "../settings.ts";

/** Serves a sample Grid on loopback, and gives the settings of a scaler for it. */
export function startStage(
  respond: () => string,
  more: Record<string, string> = {},
): { grid: Deno.HttpServer; settings: Settings } {
  const grid = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response(respond()));
  const variables: Record<string, string> = {
    SE_GRID_URL: `http://127.0.0.1:${grid.addr.port}/graphql`,
    LISTEN_ADDRESS: "127.0.0.1:0",
    // The steps follow each other faster than any Grid changes, and all pools poll before the first.
    SE_GRID_SNAPSHOT_MAX_AGE: "0",
    WARM_UP: "0",
    ...more,
  };
  return { grid, settings: readSettings(new Map(), (name) => variables[name]) };
}
