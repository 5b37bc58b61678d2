// What every scenario starts from: an empty namespace, and in it a hub and the scaler of deploy/.
import { loadAll } from "js-yaml";
import { table } from "../../src/base/text.ts";
import { run, until } from "../support/process.ts";
import { BrowserTests, HUB } from "./browser_tests.ts";
import { now, watchHistory } from "./history.ts";
import { apply, clear, kubectl, kustomize } from "./kubernetes.ts";

const HUB_OBJECTS = loadAll(Deno.readTextFileSync(`${import.meta.dirname}/hub.yaml`));

/** Waits for something that must happen within four minutes, even on a busy machine. */
export const eventually = (what, check) => until(what, check, 240_000);

export const rolledOut = (name) => kubectl("rollout", "status", `deployment/${name}`, "--timeout=4m");

/** Waits until the hub's Service leads to a hub that answers. */
export async function hubIsUp() {
  await rolledOut("selenium-hub");
  const answers = () => fetch(`${HUB}/status`, { signal: AbortSignal.timeout(2000) }).then((r) => r.json());
  await eventually("the hub to answer", () => answers().catch(() => false));
}

/** `scaler` is the scaler's objects, if they are not those of `kubectl apply -k deploy`. */
export async function startGrid(scaler) {
  await clear();
  await apply([...HUB_OBJECTS, ...scaler ?? await kustomize("deploy")]);
  await Promise.all([hubIsUp(), rolledOut("selenium-grid-scaler")]);
  const [history, tests, zero] = [watchHistory(), new BrowserTests(), now()];
  const cell = (value) => typeof value === "number" ? (value - zero).toFixed(1) : value ?? "";
  const print = (rows, ...keys) =>
    console.log(table([keys, ...rows.map((row) => keys.map((key) => cell(row[key])))]).join("\n"));
  return {
    history,
    tests,
    /** Prints what became of each test and pod, with times in seconds from the start. */
    async [Symbol.asyncDispose]() {
      await history[Symbol.asyncDispose]();
      print(tests.all, "outcome", "asked", "started", "ended", "pod", "error");
      print(history.pods(), "name", "created", "running", "deleted", "exited", "ends", "phase");
      tests[Symbol.dispose]();
    },
  };
}

/** Defines a scenario. If it fails, the cluster's warnings and the scaler's log are printed. */
export function scenario(name, body, scaler) {
  Deno.test({ name, sanitizeOps: false, sanitizeResources: false }, async () => {
    await using grid = await startGrid(await scaler?.());
    try {
      await body(grid);
    } catch (error) {
      console.log(await kubectl("events", "--types=Warning"));
      console.log(
        (await run(["kubectl", "logs", "--selector=app=selenium-grid-scaler", "--tail=40"])).stdout,
      );
      throw error;
    }
  });
}
