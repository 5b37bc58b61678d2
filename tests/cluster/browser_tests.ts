// Runs browser tests on the cluster's Grid, as a WebDriver client would.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { now } from "./history.ts";

export const HUB = "http://selenium-hub.selenium.svc:4444";
/** Milliseconds for which a test waits for its session, as Selenium's Java client does, and for any other answer. */
const [FOR_SESSION, FOR_COMMAND] = [180_000, 60_000];

export class BrowserTests {
  /** Every test that has been started. */
  all = [];
  #hangUp = new AbortController();

  /**
   * Starts a test, which opens a page and keeps reading its title for so many `seconds`, or else until `finish()`.
   *
   * `running` resolves when the page is open or the test has failed. `done` resolves when the test has its `outcome`:
   * "passed", "no Node" or "killed". It also gets its `pod`, and the times at which it `asked`, `started` and `ended`.
   */
  start({ seconds = Infinity, capabilities } = {}) {
    const running = Promise.withResolvers();
    const test = {
      asked: now(),
      running: running.promise,
      finish() {
        seconds = 0;
        return test.done;
      },
    };
    const run = async () => {
      const alwaysMatch = { browserName: "chrome", ...capabilities };
      const session = await this.#send("POST", "/session", { capabilities: { alwaysMatch } });
      Object.assign(test, { started: now(), pod: session.capabilities["se:containerName"] });
      const path = `/session/${session.sessionId}`;
      await this.#send("POST", `${path}/url`, { url: `data:text/html,<title>${test.asked}</title>` });
      running.resolve();
      do {
        await delay(1000);
        assert.equal(await this.#send("GET", `${path}/title`), `${test.asked}`);
      } while (now() < test.started + seconds);
      await this.#send("DELETE", path);
    };
    test.done = run().then(
      () => ({ outcome: "passed" }),
      ({ message }) => ({ outcome: test.started ? "killed" : "no Node", error: message.slice(0, 200) }),
    ).then((result) => {
      running.resolve();
      return Object.assign(test, result, { ended: now() });
    });
    this.all.push(test);
    return test;
  }

  /** Starts so many tests, and gives them once all are running. */
  async running(count, options) {
    const tests = Array.from({ length: count }, () => this.start(options));
    await Promise.all(tests.map(({ running }) => running));
    assert.deepEqual(tests.flatMap(({ error }) => error ?? []), []);
    return tests;
  }

  /** Runs threads side by side. A thread is the lengths of its tests in seconds, which run one after another. */
  async suite(threads, capabilities) {
    const tests = [];
    await Promise.all(threads.map(async (lengths) => {
      for (const seconds of lengths) tests.push(await this.start({ seconds, capabilities }).done);
    }));
    return tests;
  }

  [Symbol.dispose]() {
    this.#hangUp.abort();
  }

  async #send(method, path, body) {
    const timeout = AbortSignal.timeout(path === "/session" ? FOR_SESSION : FOR_COMMAND);
    const response = await fetch(HUB + path, {
      method,
      headers: { "content-type": "application/json; charset=utf-8", connection: "close" },
      body: JSON.stringify(body),
      signal: AbortSignal.any([this.#hangUp.signal, timeout]),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(value.message);
    return value;
  }
}

/** Lets the tests finish, and asserts that each one passed. */
export async function finish(tests) {
  await Promise.all(tests.map((test) => test.finish()));
  assertPassed(tests);
}

export function assertPassed(tests) {
  assert.deepEqual(tests.map(({ outcome }) => outcome), tests.map(() => "passed"));
}
