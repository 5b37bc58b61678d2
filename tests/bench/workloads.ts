// What the benchmark's Grids hold. No two requests and no two stereotypes are alike. A workload has so many `nodes`
// and `queued` requests, dealt in turn to its pools: one for each of its `browsers`, or of its `versions`, or else so
// many `twins` that are all alike.
import { gridJson } from "../../src/cli/demo/sample_grid.ts";
import { randomOf } from "../model/random.ts";

export const POOL = { browserName: "chrome", browserVersion: "131.0", platformName: "linux" };
const BROWSERS = ["chrome", "firefox", "MicrosoftEdge"];
const random = randomOf(1);

export const times = (count, each) => Array.from({ length: count }, (_, i) => each(i));

/** Base64 as dense in slashes as a zip file's, since the Grid escapes each. */
const base64 = (length) => `${"UEsDBBQACAgI".repeat(5)}Zm9/`.repeat(length / 64);

const BULK = {
  extension: () => ({ "goog:chromeOptions": { extensions: [base64(2 ** 20)] } }),
  // 40 MB in a queue of ten, and it grows with the queue.
  profile: (i, queued) => i === 0 && { "moz:firefoxOptions": { profile: base64(queued * 4 * 2 ** 20) } },
};

export const poolsIn = ({ browsers = 1, versions = 1, twins = 1 }) => browsers * versions * twins;

/** The first pool has the newest version. */
export const poolOf = (i, { browsers = 1, versions = 1 }) => ({
  ...POOL,
  browserName: BROWSERS[i % browsers],
  browserVersion: `${130 + versions - i % versions}.0`,
});

/** With several versions, every second request is for `stable`. */
export function request(i, workload = {}) {
  const { bulk, queued, versions } = workload;
  return {
    acceptInsecureCerts: true,
    "acme:case": `nightly-${i}-${random.text(12, "0123456789abcdef")}`,
    ...poolOf(versions ? i >> 1 : i, workload),
    ...versions && i % 2 && { browserVersion: "stable" },
    "goog:chromeOptions": { args: ["--headless=new", "--disable-dev-shm-usage"], extensions: [] },
    pageLoadStrategy: "normal",
    "se:name": `checkout/payment_test.py::test_card[${i}]`,
    ...BULK[bulk]?.(i, queued),
  };
}

/** Every tenth Node is idle, and the others run one session. With versions or twins, all are busy. */
const isIdle = (i, { versions, twins }) => !versions && !twins && i % 10 === 9;

/** How many of `count` things, dealt in turn, go to this pool. */
export const shareOf = (count, pool, workload) => Math.ceil((count - pool) / poolsIn(workload));

/** The right metric of a pool, by each way to count. KEDA's leaves out the idle Nodes that take requests. */
export function expected(pool, workload) {
  const { nodes, queued, versions } = workload;
  const stable = versions ? Math.floor(queued / 2) : 0;
  const [own, waiting] = [nodes, queued - stable].map((count) => shareOf(count, pool, workload));
  const idle = times(own, (n) => pool + n * poolsIn(workload)).filter((i) => isIdle(i, workload)).length;
  const keda = Math.max(0, waiting - idle) + own - idle;
  return { keda, fleet: keda + Math.min(idle, waiting) + (pool === 0 ? stable : 0) };
}

const generated = () => random.text(5, "bcdfghjklmnpqrstvwxz2456789");
/** A Node is the same one in the answer to every query. */
const identities = new Map();

/** A Job's Node, with these fields of its sessions. With `bulk: "deciding"` it has the requests' own key. */
export function node(i, fields, workload) {
  const { id, pod, sessionId } = identities.getOrInsertComputed(i, () => ({
    id: crypto.randomUUID(),
    pod: `pool-${i % poolsIn(workload)}-${generated()}-${generated()}`,
    sessionId: crypto.randomUUID(),
  }));
  const idle = isIdle(i, workload);
  const stereotype = {
    ...poolOf(i, workload),
    ...workload.bulk === "deciding" && !idle && { "acme:case": "none" },
    "container:hostname": pod,
    "goog:chromeOptions": { binary: "/usr/bin/google-chrome" },
    "se:containerName": pod,
    "se:downloadsEnabled": true,
    "se:noVncPort": 7900,
    "se:vncEnabled": true,
  };
  const isKedas = fields === "capabilities";
  const session = {
    id: sessionId,
    ...isKedas && { capabilities: gridJson({ ...request(i), ...stereotype }) },
    ...fields !== "sessions {" &&
      { slot: { ...isKedas && { id: crypto.randomUUID() }, stereotype: gridJson(stereotype) } },
  };
  return {
    id,
    status: "UP",
    sessionCount: idle ? 0 : 1,
    maxSession: 1,
    ...isKedas && { slotCount: 1 },
    stereotypes: gridJson([{ slots: 1, stereotype }]),
    ...fields && { sessions: idle ? [] : [session] },
  };
}
