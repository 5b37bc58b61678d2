// What the benchmark's Grids hold. No two requests and no two stereotypes are alike.
import { gridJson } from "../../src/cli/demo/sample_grid.ts";
import { randomOf } from "../model/random.ts";

export const POOL = { browserName: "chrome", browserVersion: "131.0", platformName: "linux" };
const random = randomOf(1);

/** Base64 as dense in slashes as a zip file's, since the Grid escapes each. */
const base64 = (length) => `${"UEsDBBQACAgI".repeat(5)}Zm9/`.repeat(length / 64);

const BULK = {
  extension: () => ({ "goog:chromeOptions": { extensions: [base64(2 ** 20)] } }),
  // 40 MB in a queue of ten, and it grows with the queue.
  profile: (i, queued) => i === 0 && { "moz:firefoxOptions": { profile: base64(queued * 4 * 2 ** 20) } },
};

/** Of a workload's `pools`, each has a version of its own, and the first has the newest. */
export const poolOf = (i, pools = 1) => ({ ...POOL, browserVersion: `${130 + pools - i % pools}.0` });

/** With several pools, every second request is for `stable`. */
export function request(i, { bulk, queued, pools = 1 } = {}) {
  return {
    acceptInsecureCerts: true,
    "acme:case": `nightly-${i}-${random.text(12, "0123456789abcdef")}`,
    ...pools > 1 && i % 2 ? { ...POOL, browserVersion: "stable" } : poolOf(i >> 1, pools),
    "goog:chromeOptions": { args: ["--headless=new", "--disable-dev-shm-usage"], extensions: [] },
    pageLoadStrategy: "normal",
    "se:name": `checkout/payment_test.py::test_card[${i}]`,
    ...BULK[bulk]?.(i, queued),
  };
}

/** Every tenth Node is idle, and the others run one session. With several pools, all are busy. */
const isIdle = (i, pools = 1) => pools === 1 && i % 10 === 9;

/** The right metric of a pool, by each way to count. KEDA's leaves out the idle Nodes that take requests. */
export function expected({ nodes, queued, pools = 1 }, pool = 0) {
  const share = (count) => Math.ceil((count - pool) / pools);
  if (pools > 1) {
    const keda = share(nodes) + share(Math.ceil(queued / 2));
    return { keda, fleet: keda + (pool === 0 ? Math.floor(queued / 2) : 0) };
  }
  const idle = Math.floor(nodes / 10);
  const keda = Math.max(0, queued - idle) + nodes - idle;
  return { keda, fleet: keda + Math.min(idle, queued) };
}

/** A Job's Node, with the fields that this query asks for. With `bulk: "deciding"` it has the requests' own key. */
export function node(i, query, { pools = 1, bulk }) {
  const generated = () => random.text(5, "bcdfghjklmnpqrstvwxz2456789");
  const pod = `pool-${i % pools}-${generated()}-${generated()}`;
  const stereotype = {
    ...poolOf(i, pools),
    ...bulk === "deciding" && !isIdle(i) && { "acme:case": "none" },
    "container:hostname": pod,
    "goog:chromeOptions": { binary: "/usr/bin/google-chrome" },
    "se:containerName": pod,
    "se:downloadsEnabled": true,
    "se:noVncPort": 7900,
    "se:vncEnabled": true,
  };
  const isKedas = query.includes("capabilities");
  const session = {
    id: crypto.randomUUID(),
    ...isKedas && { capabilities: gridJson({ ...stereotype, ...request(i) }) },
    slot: { ...isKedas && { id: crypto.randomUUID() }, stereotype: gridJson(stereotype) },
  };
  return {
    id: crypto.randomUUID(),
    status: "UP",
    sessionCount: isIdle(i, pools) ? 0 : 1,
    maxSession: 1,
    ...isKedas && { slotCount: 1 },
    stereotypes: gridJson([{ slots: 1, stereotype }]),
    .../sessions\s*\{/.test(query) && { sessions: isIdle(i, pools) ? [] : [session] },
  };
}
