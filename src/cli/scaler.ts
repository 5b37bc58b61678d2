import type { Server } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import type { Settings } from "./settings.ts";
import { Connections } from "../grid/connections.ts";
import type { Clock } from "../base/recent.ts";
import { Events } from "../fleet/events.ts";
import { Planner } from "../fleet/planner.ts";
import { Roster } from "../fleet/roster.ts";
import { SharedSnapshots } from "../fleet/snapshots.ts";
import { Health } from "../keda/health.ts";
import { answerPoll } from "../keda/polls.ts";
import { serveGrpc } from "../keda/server.ts";
import { ScalerService } from "../keda/service.ts";
import { listen } from "../net/listen.ts";
import { followFiles, readCertificates } from "../net/pem_files.ts";
import { logChanges } from "../telemetry/journal.ts";
import { Watch } from "../telemetry/watch.ts";
import { keepLedgers } from "../usage/ledger.ts";

/** Milliseconds that a call has for counting, beyond the Grid's timeout. */
const COUNTING_TIME = 1000;
/** Milliseconds that the last answers get to reach their peers, if those do not close their connections. */
const LINGER = 500;

export interface Scaler {
  readonly address: string;
  readonly httpAddress: string | undefined;
  /** Reports NOT_SERVING, answers the calls in flight, and stops. Silent peers may still hold connections. */
  stop(): Promise<void>;
}

/** Puts the parts together and starts listening. */
export async function startScaler(settings: Settings, now: Clock = () => performance.now()): Promise<Scaler> {
  const { gridCaFile, timeout, maxAge } = settings;
  const events = new Events();
  logChanges(events, now);
  const health = new Health();
  const connections = new Connections(settings);
  const stopFollowing = gridCaFile === undefined
    ? undefined
    : followFiles(() => readCertificates("--grid-ca-file", gridCaFile), (pem) => connections.trust(pem));
  // Only the pages show waits and use, so without them the Grid is not asked for what those need.
  const usage = settings.httpAddress && { tag: settings.usageTag };
  const snapshots = new SharedSnapshots({ connections, events, now, timeout, maxAge, usage });
  const deadline = timeout + COUNTING_TIME;
  const roster = new Roster(
    settings.warmUp,
    (predecessor, successor) => events.emit("edit", { predecessor, successor }),
  );
  const planner = new Planner({ snapshots, roster, events, now, deadline });
  const polls = { defaults: settings, roster, planner, events, now };
  const watch = new Watch(events, roster, now, settings.usageTag);
  const service = new ScalerService({
    poll: (ref, method) => answerPoll(ref, method, polls),
    onCall: (method, status) => events.emit("call", { method, status }),
  });

  let http: Server | undefined;
  let httpAddress: string | undefined;
  if (settings.httpAddress) {
    // Only a scaler that serves these pages pays for their library and their history.
    const { servePages } = await import("../telemetry/pages.ts");
    const ledgerOf = keepLedgers(events, settings.usageTag !== undefined);
    http = await servePages({ events, roster, watch, ledgerOf, now }, () => health.serving);
    httpAddress = await listen(http, settings.httpAddress);
  }
  const grpc = await serveGrpc(settings, service, health, deadline);

  return {
    address: grpc.address,
    httpAddress,
    async stop() {
      health.stopServing();
      // Until its calls are answered the scaler stays open, so that probes see NOT_SERVING and polls can finish.
      await service.answered();
      await Promise.race([
        grpc.close(),
        delay(LINGER).then(() => service.answered()).then(() => delay(LINGER)),
      ]);
      http?.close();
      watch.stop();
      stopFollowing?.();
      snapshots.close();
      connections.close();
    },
  };
}
