// The workarounds rely on parts of Deno that may change in any version, and they fail silently when those do.
import v8 from "node:v8";
import { MIB } from "../base/limits.ts";
import { guardsGoaway } from "./goaway.ts";
import { canControlTlsFlow } from "./tls_flow.ts";
import { TESTED_DENO } from "./version.ts";

const USE_TESTED = `run the scaler on Deno ${TESTED_DENO}`;

const CHECKS: [holds: () => boolean, warning: string][] = [
  [
    canControlTlsFlow,
    `reading from an https Grid cannot be paused, so a large answer may take more than 128 MiB; ${USE_TESTED}`,
  ],
  [
    guardsGoaway,
    `HTTP/2 sessions are not guarded, so a client that leaves may crash the scaler; ${USE_TESTED}`,
  ],
  [
    keepsHeapSmall,
    "V8 is not saving memory, so load may take more than 128 MiB; give Deno the --v8-flags that " +
    `"selenium-grid-scaler permissions" prints, and ${USE_TESTED}`,
  ],
];

/** One line for each workaround that does not take hold here. Call it once the server's libraries have loaded. */
export function runtimeWarnings(): string[] {
  return CHECKS.filter(([holds]) => !passes(holds)).map(([, warning]) =>
    `on Deno ${Deno.version.deno}, ${warning}`
  );
}

function passes(check: () => boolean): boolean {
  try {
    return check();
  } catch {
    return false;
  }
}

/**
 * V8 does not tell its flags, but `--optimize-for-size` holds the young generation to two halves of 1 MiB, and
 * without it loading the libraries makes that grow. Deno itself refuses to start with a flag that V8 has dropped.
 */
function keepsHeapSmall(): boolean {
  return v8.getHeapSpaceStatistics().every(({ space_name, space_size }) =>
    space_name !== "new_space" || space_size <= 2 * MIB
  );
}
