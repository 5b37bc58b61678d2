import assert from "node:assert/strict";
import { fakeGrid, queueOf } from "../support/grid.ts";
import { freePort, mustRun, tempDir } from "../support/process.ts";
import { cli, PROGRAM, runScaler } from "../support/scaler.ts";

const flagsFor = async (args, env) =>
  (await cli(["permissions", ...args], { env })).stdout.trim().split("\n");
const deno = (flags, program) => [Deno.execPath(), "run", "--quiet", ...flags, program];

Deno.test("under the scaler's flags, Deno denies all that the scaler does not need", async () => {
  using dir = tempDir();
  using own = await fakeGrid("");
  using other = await fakeGrid("");
  const [ca, secret] = [dir.write("ca.pem", "ca"), dir.write("secret", "secret")];
  const env = { SE_GRID_ALLOWED_HOSTS: `127.0.0.1:${own.port}`, SE_GRID_CA_FILE: ca, OTHER: "set" };
  const probe = dir.write(
    "probe.js",
    `const tries = {
      ownVariable: () => Deno.env.get("SE_GRID_CA_FILE").length,
      otherVariable: () => Deno.env.get("OTHER").length,
      ownFile: () => Deno.readTextFile(${JSON.stringify(ca)}),
      otherFile: () => Deno.readTextFile(${JSON.stringify(secret)}),
      ownGrid: () => fetch("${own.url}"),
      otherGrid: () => fetch("${other.url}"),
      otherPort: () => Deno.listen({ hostname: "127.0.0.1", port: ${freePort()} }),
      write: () => Deno.writeTextFile(${JSON.stringify(ca)}, ""),
      run: () => new Deno.Command("sh", { args: ["-c", ":"] }).output(),
      ffi: () => Deno.UnsafePointer.of(new Uint8Array(1)),
      sys: () => Deno.hostname(),
    };
    for (const [name, attempt] of Object.entries(tries)) await Promise.try(attempt).then(() => console.log(name), () => {});
    Deno.exit();`,
  );
  const allowed = async (args) =>
    (await mustRun(deno(await flagsFor(args, env), probe), { env })).trim().split("\n");
  assert.deepEqual(await allowed([]), ["ownVariable", "ownFile", "ownGrid"]);
  assert.deepEqual(await allowed(["--general"]), [
    "ownVariable",
    "ownFile",
    "otherFile",
    "ownGrid",
    "otherGrid",
    "otherPort",
  ]);
});

Deno.test("known hosts narrow Deno's network permission, which holds even where the program would allow more", async () => {
  using own = await fakeGrid(queueOf(1));
  using other = await fakeGrid(queueOf(1));
  const [port, httpPort] = [freePort(), freePort()];
  const args = [`--listen-address=:${port}`, `--http-address=:${httpPort}`];
  const flags = await flagsFor([...args, `--grid-allowed-hosts=localhost:${own.port}`]);
  await using scaler = await runScaler({}, { command: deno(flags, PROGRAM), args });
  assert.equal(scaler.listening.anyHost, false);
  assert.equal(await scaler.metric({ ...own.chrome, url: own.url.replace("127.0.0.1", "localhost") }), 1);
  await scaler.fails(other.chrome, "UNAVAILABLE", /may not be contacted.*--allow-net/);
  assert.equal(other.requests.length, 0);
});

Deno.test("the built file gives up read permission when it has no file to read", {
  ignore: PROGRAM.endsWith(".ts"),
}, async () => {
  await using scaler = await runScaler({}, { command: deno(await flagsFor(["--general"]), PROGRAM) });
  assert.deepEqual([scaler.listening.anyHost, scaler.listening.anyFile], [true, false]);
});
