import assert from "node:assert/strict";
import { BUNDLE } from "../../scripts/deno.ts";
import { denoFlags, GENERAL, RUNTIME_FLAGS } from "../../src/cli/permissions.ts";
import { cloneTo, documented, shell, smokeTest } from "../support/packaging.ts";
import { ROOT, tempDir } from "../support/process.ts";

const DENO = Deno.execPath();

Deno.test("the binaries embed the built file, the permissions and the V8 flags", async () => {
  using dir = tempDir();
  // With Deno itself in place of the runtime that it would download, the output can be read but not run.
  await shell(documented("Binaries for certain hosts"), cloneTo(dir.path), { DENORT_BIN: DENO });
  for (const architecture of ["amd64", "arm64"]) {
    const path = `${dir.path}/dist/selenium-grid-scaler-linux-${architecture}`;
    const text = new TextDecoder().decode(Deno.readFileSync(path).subarray(Deno.statSync(DENO).size - 1e6));
    const baked = JSON.parse(text.match(/"permissions":(\{.*?\})/)[1]);
    assert.deepEqual(baked.allow_net, ["hub.example:4444", "[::]:8080", "0.0.0.0:8080"]);
    assert.ok(denoFlags(GENERAL).includes(`--allow-env=${baked.allow_env}`));
    assert.deepEqual(
      [baked.ignore_env, baked.allow_write, baked.allow_run, baked.allow_ffi],
      [[], null, null, null],
    );
    // Deno puts flags of its own first.
    const flags = JSON.parse(text.match(/"v8_flags":(\[.*?\])/)[1]).join();
    assert.ok(flags.endsWith(RUNTIME_FLAGS.join(" ").split("--v8-flags=")[1]), flags);
    assert.ok(text.includes(Deno.readTextFileSync(`${dir.path}/${BUNDLE}`).slice(-5000)));
  }
});

// The release workflow publishes the binary that this leaves in dist.
Deno.test("a real binary answers a poll (needs COMPILE=1, and the runtime that Deno downloads)", {
  ignore: !Deno.env.get("COMPILE"),
}, async () => {
  await shell(documented("The binaries"), ROOT);
  await smokeTest([
    `${ROOT}dist/selenium-grid-scaler-linux-${Deno.build.arch === "aarch64" ? "arm64" : "amd64"}`,
  ]);
});
