import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname } from "node:path";
import { denoFlags, GENERAL, RUNTIME_FLAGS } from "../../src/cli/permissions.ts";
import { BUNDLE } from "../../scripts/deno.ts";
import { certificate, clientSecurity } from "../support/certificates.ts";
import { kustomized } from "../support/cluster.ts";
import { fakeGrid, queueOf } from "../support/grid.ts";
import { mustRun, ROOT, tempDir } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

const DENO = Deno.execPath();
const DOCKERFILE = Deno.readTextFileSync(`${ROOT}Dockerfile`);
const ENTRYPOINT = JSON.parse(DOCKERFILE.match(/^ENTRYPOINT (.*)$/m)[1]);
const IMAGE_ENV = Object.fromEntries(
  DOCKERFILE.match(/^ENV (.*)$/m)[1].split(" ").map((pair) => pair.split("=")),
);

/** The command must serve a right number, and stop cleanly. */
async function smokeTest(command, env = {}, options = {}) {
  using grid = await fakeGrid(queueOf(3));
  await using scaler = await runScaler({ SE_GRID_URL: grid.url, ...env }, { command, ...options });
  assert.equal((await scaler.poll(grid.chrome)).metric, 3);
  assert.equal((await scaler.kill("SIGTERM")).code, 0);
  return scaler;
}

/** Builds from just the files that the Dockerfile copies, and lays out what its last stage holds. */
async function image() {
  const dir = tempDir();
  Deno.chmodSync(dir.path, 0o755);
  const copies = [...DOCKERFILE.matchAll(/^COPY (--from=build )?(.*) (\S+)$/gm)];
  const sources = (built) =>
    copies.filter(([, from]) => Boolean(from) === built).flatMap((copy) => copy[2].split(" "));
  for (const source of sources(false)) {
    cpSync(ROOT + source, `${dir.path}/build/${source}`, { recursive: true });
  }
  await mustRun([DENO, "task", "build"], { cwd: `${dir.path}/build` });
  for (const source of sources(true)) {
    cpSync(dir.path + source, `${dir.path}/app/${source.split("/").at(-1)}`);
  }
  Deno.removeSync(`${dir.path}/build`, { recursive: true });
  cpSync(DENO, `${dir.path}/bin/deno`);
  return {
    ...dir,
    inside: (text) => text.replace(/(^|=)\/(?=bin|app|etc)/, `$1${dir.path}/`),
    // Root can become the image's user, who may write nowhere here.
    options: { cwd: "/", clearEnv: true, ...Deno.uid() === 0 && { uid: 65532, gid: 65532 } },
  };
}

Deno.test("the image", async (t) => {
  using root = await image();

  await t.step("its entrypoint fills the chart's slot, as uid 65532 with nothing writable", async () => {
    assert.deepEqual(ENTRYPOINT.filter((word) => RUNTIME_FLAGS.includes(word)), RUNTIME_FLAGS);
    assert.match(DOCKERFILE, new RegExp(`^ARG DENO_VERSION=${Deno.version.deno}$`, "m"));
    const args = ["--listen-address=:0", "--grid-http-timeout=3s"];
    const { listening, logs } = await smokeTest(ENTRYPOINT.map(root.inside), IMAGE_ENV, {
      args,
      ...root.options,
    });
    assert.equal(listening.anyFile, false);
    assert.deepEqual(logs().filter(({ level }) => level !== "info"), []);
  });

  await t.step(
    "the Deployment's command is that entrypoint, narrowed; it works with every component",
    async () => {
      using grid = await fakeGrid(queueOf(2));
      using other = await fakeGrid(queueOf(2));
      const ca = await certificate("ca");
      const pair = await certificate("both", ca);
      const [container] =
        (await kustomized("mutual-tls", "monitoring")).find(({ kind }) => kind === "Deployment").spec.template
          .spec.containers;
      assert.deepEqual(container.command.filter((word) => !word.startsWith("--allow-")), ENTRYPOINT);

      const env = Object.fromEntries(container.env.map(({ name, value = "" }) => [name, root.inside(value)]));
      Deno.mkdirSync(dirname(env.TLS_CERT_FILE), { recursive: true });
      const files = { TLS_CERT_FILE: pair.cert, TLS_KEY_FILE: pair.key, TLS_CLIENT_CA_FILE: ca.cert };
      for (const [name, pem] of Object.entries(files)) Deno.writeTextFileSync(env[name], pem);
      // Any free port stands in for 8080 and 9090.
      const command = container.command.map((word) =>
        root.inside(word).replace("$(SE_GRID_ALLOWED_HOSTS)", `127.0.0.1:${grid.port}`).replace(
          /:(8080|9090)/g,
          ":0",
        )
      );
      const variables = {
        ...IMAGE_ENV,
        ...env,
        LISTEN_ADDRESS: ":0",
        HTTP_ADDRESS: ":0",
        SE_GRID_URL: grid.url,
        SE_GRID_ALLOWED_HOSTS: "127.0.0.1",
      };
      await using scaler = await runScaler(variables, {
        command,
        security: clientSecurity(ca, pair),
        ...root.options,
      });
      assert.deepEqual([await scaler.metric(grid.chrome), (await scaler.get("/healthz")).status], [2, 200]);
      await scaler.fails(other.chrome, "UNAVAILABLE", /may not be contacted/);
      assert.equal(scaler.listening.anyFile, false);
    },
  );
});

Deno.test("the installed command outlives its clone, and needs no Deno on the PATH", async () => {
  using dir = tempDir();
  for (const name of ["deno.json", "deno.lock", "proto", "src", "workers"]) {
    cpSync(ROOT + name, `${dir.path}/clone/${name}`, { recursive: true });
  }
  const root = `${dir.path}/it's here`;
  await mustRun([DENO, "task", "install"], { cwd: `${dir.path}/clone`, env: { DENO_INSTALL_ROOT: root } });
  Deno.removeSync(`${dir.path}/clone`, { recursive: true });
  const command = [`${root}/bin/selenium-grid-scaler`];
  const env = { PATH: "/none", DENO_DIR: `${dir.path}/empty` };
  const { listening } = await smokeTest(command, { ...env, SE_GRID_ALLOWED_HOSTS: "hub" }, { cwd: dir.path });
  assert.deepEqual([listening.anyHost, listening.anyFile], [false, false]);
  assert.match(await mustRun([...command, "demo"], { cwd: dir.path, env }), /Fix: set requestMatching/);
});

Deno.test("the README's command installs the built file alone", async () => {
  using dir = tempDir();
  cpSync(ROOT + BUNDLE, `${dir.path}/selenium-grid-scaler.js`);
  const [install] = Deno.readTextFileSync(`${ROOT}README.md`).match(/^deno install (?:.*\\\n)*.*$/m);
  const env = { DENO_INSTALL_ROOT: dir.path, PATH: `${dirname(DENO)}:${Deno.env.get("PATH")}` };
  await mustRun(["sh", "-c", install], { cwd: dir.path, env });
  const { listening } = await smokeTest([`${dir.path}/bin/selenium-grid-scaler`], env);
  assert.equal(listening.anyFile, false);
});

Deno.test("the binaries embed the built file, the permissions and the V8 flags", async () => {
  // With Deno itself in place of the runtime that it would download, the output can be read but not run.
  await mustRun([DENO, "task", "compile", "--grid-allowed-hosts=hub.example:4444"], {
    env: { DENORT_BIN: DENO },
  });
  for (const architecture of ["amd64", "arm64"]) {
    const path = `${ROOT}dist/selenium-grid-scaler-linux-${architecture}`;
    const text = new TextDecoder().decode(Deno.readFileSync(path).subarray(Deno.statSync(DENO).size - 1e6));
    Deno.removeSync(path);
    const baked = JSON.parse(text.match(/"permissions":(\{.*?\})/)[1]);
    assert.deepEqual(baked.allow_net, ["hub.example:4444", "[::]:8080", "0.0.0.0:8080"]);
    assert.ok(denoFlags(GENERAL).includes(`--allow-env=${baked.allow_env}`));
    assert.deepEqual([baked.ignore_env, baked.allow_write, baked.allow_run, baked.allow_ffi], [
      [],
      null,
      null,
      null,
    ]);
    assert.match(
      text,
      /"v8_flags":\[[^\]]*"--optimize-for-size","--no-concurrent-recompilation","--no-incremental-marking-task"/,
    );
    assert.ok(text.includes(Deno.readTextFileSync(ROOT + BUNDLE).slice(-5000)));
  }
});

Deno.test("a real binary answers a poll (needs COMPILE=1, and the runtime that Deno downloads)", {
  ignore: !Deno.env.get("COMPILE"),
}, async () => {
  await mustRun([DENO, "task", "compile"]);
  await smokeTest([
    `${ROOT}dist/selenium-grid-scaler-linux-${Deno.build.arch === "aarch64" ? "arm64" : "amd64"}`,
  ]);
});
