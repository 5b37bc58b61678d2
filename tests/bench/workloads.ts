// What the benchmark's Grids hold. No two requests and no two stereotypes are alike.
import { gridJson } from "../../src/cli/demo/sample_grid.ts";

export const POOL = { browserName: "chrome", browserVersion: "131.0", platformName: "linux" };

/** Base64 as dense in slashes as a zip file's, since the Grid escapes each. */
const base64 = (length) => `${"UEsDBBQACAgI".repeat(5)}Zm9/`.repeat(length / 64);

const BULK = {
  kept: (i) => ({ "myApp:run": `nightly-${i}-${crypto.randomUUID()}` }),
  extension: () => ({ "goog:chromeOptions": { extensions: [base64(2 ** 20)] } }),
  // 40 MB in a queue of ten, and it grows with the queue.
  profile: (i, queued) => i === 0 && { "moz:firefoxOptions": { profile: base64(queued * 4 * 2 ** 20) } },
};

export function request(i, bulk, queued) {
  return {
    acceptInsecureCerts: true,
    ...POOL,
    "goog:chromeOptions": { args: ["--headless=new", "--disable-dev-shm-usage"], extensions: [] },
    pageLoadStrategy: "normal",
    "se:name": `checkout/payment_test.py::test_card[${i}]`,
    ...BULK[bulk]?.(i, queued),
  };
}

/** Every tenth Node is idle, and the others run one session. */
const isIdle = (i) => i % 10 === 9;

/** The right metric: a Node for each request that no idle one takes, and the busy ones. */
export function expected({ nodes, queued }) {
  const idle = Math.floor(nodes / 10);
  return Math.max(0, queued - idle) + nodes - idle;
}

/** With `whole`, the fields that KEDA's query asks for and ours does not. */
export function node(i, whole) {
  const pod = `selenium-node-chrome-${crypto.randomUUID().slice(0, 13)}`;
  const stereotype = {
    ...POOL,
    "container:hostname": pod,
    "goog:chromeOptions": { binary: "/usr/bin/google-chrome" },
    "se:containerName": pod,
    "se:downloadsEnabled": true,
    "se:noVncPort": 7900,
    "se:vncEnabled": true,
  };
  const id = whole && { id: crypto.randomUUID() };
  const session = {
    ...id,
    ...whole && { capabilities: gridJson({ ...stereotype, ...request(i) }) },
    slot: { ...id, stereotype: gridJson(stereotype) },
  };
  return {
    ...id,
    status: "UP",
    sessionCount: isIdle(i) ? 0 : 1,
    maxSession: 1,
    ...whole && { slotCount: 1 },
    stereotypes: gridJson([{ slots: 1, stereotype }]),
    sessions: isIdle(i) ? [] : [session],
  };
}
