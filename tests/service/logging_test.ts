import assert from "node:assert/strict";
import { fakeGrid, queueOf } from "../support/grid.ts";
import { freePort, ROOT, until } from "../support/process.ts";
import { CLEAN, connect, launch } from "../support/scaler.ts";

const [TRIGGERS, ROUNDS] = [100, 15];

/** A scaler that has logged far more than its pipe and its own queue hold, while nobody read any. */
async function unheardScaler() {
  using grid = await fakeGrid(queueOf(1));
  const [command, ...args] = launch();
  const env = {
    ...CLEAN,
    LISTEN_ADDRESS: `127.0.0.1:${freePort()}`,
    SE_GRID_HTTP_TIMEOUT: "30s",
    SE_GRID_SNAPSHOT_MAX_AGE: "0",
  };
  const child = new Deno.Command(command, { args, env, cwd: ROOT, stderr: "piped" }).spawn();
  // A scaler that hangs must fail the test, and not hang it too.
  const watchdog = setTimeout(() => child.kill("SIGKILL"), 90_000);
  child.status.then(() => clearTimeout(watchdog));
  using keda = connect(env.LISTEN_ADDRESS);
  await until("the scaler", () => keda.health().catch(() => false), 60_000);
  // Long names that need escaping make long lines, and each new number is logged.
  const names = Array.from({ length: TRIGGERS }, (_, i) => `${i}`.padEnd(250, "\t"));
  for (let round = 1; round <= ROUNDS; round++) {
    grid.answer = queueOf(round);
    await Promise.all(names.map((name) => keda.metric({ ...grid.chrome, counting: "keda" }, name)));
  }
  assert.equal(await keda.health(), "SERVING");
  return child;
}

Deno.test("a log that nobody reads holds up no poll, probe or signal", async () => {
  await using child = await unheardScaler();
  child.kill("SIGTERM");
  assert.equal((await child.status).code, 0);
});

Deno.test("once the log is read again it says how many lines were dropped, and ends whole", async () => {
  await using child = await unheardScaler();
  let output = "";
  const read = child.stderr.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (output += text) }));
  await until("the count", () => output.includes("log lines were dropped"));
  child.kill("SIGTERM");
  await read;
  const lines = Object.groupBy(output.trimEnd().split("\n").map(JSON.parse), ({ message }) => message);
  const [{ count }] = lines["log lines were dropped"];
  assert.ok(count > 0 && count + Object.values(lines).flat().length > TRIGGERS * ROUNDS, `${count}`);
  assert.match(output, /"stopped"}\n$/);
});
