import config from "../../deno.json" with { type: "json" };
import { asScalerError } from "../base/errors.ts";
import { startScaler } from "./scaler.ts";
import { flushLog, log, startLogging } from "../base/log.ts";
import { runtimeWarnings } from "../runtime/checks.ts";
import { SOURCES } from "./permissions.ts";
import { filesOf, type Settings } from "./settings.ts";

/** Serves until SIGTERM or SIGINT. */
export async function serve(settings: Settings): Promise<void> {
  startLogging(settings.logLevel);
  if (filesOf(settings).length + SOURCES.length === 0) Deno.permissions.revokeSync({ name: "read" });

  const signal = new Promise<Deno.Signal>((resolve) => {
    for (const name of ["SIGTERM", "SIGINT"] as const) Deno.addSignalListener(name, () => resolve(name));
  });
  const scaler = await startScaler(settings);
  // A ScaledJob stops scaling without a word while the scaler is down, so a stray error must not end it.
  addEventListener("error", (event) => survive(event, event.error));
  addEventListener("unhandledrejection", (event) => survive(event, event.reason));
  log.info("listening", {
    address: scaler.address,
    httpAddress: scaler.httpAddress,
    tls: settings.tlsCertFile !== undefined,
    version: config.version,
    anyHost: Deno.permissions.querySync({ name: "net" }).state === "granted",
    anyFile: Deno.permissions.querySync({ name: "read" }).state === "granted",
  });
  if (settings.usageTag && !settings.httpAddress) log.warn("--usage-tag does nothing without --http-address");
  for (const warning of runtimeWarnings()) log.warn("a workaround does not hold", { warning });

  log.info("stopping", { signal: await signal });
  await scaler.stop();
  log.info("stopped");
  await flushLog();
}

function survive(event: Event, error: unknown): void {
  event.preventDefault();
  log.error("uncaught error", { error: asScalerError(error).message });
}
