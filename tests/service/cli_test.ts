import assert from "node:assert/strict";
import { createServer } from "node:net";
import { serve } from "../support/grid.ts";
import { mustRun, ROOT, run } from "../support/process.ts";
import { cli, PROGRAM, runScaler } from "../support/scaler.ts";

Deno.test("a bad setting gets one line that names it, and exit code 2", async () => {
  const cases = [
    [["--grid-http-timeout=soon"], {}, /--grid-http-timeout must be a duration.*"soon"/],
    [[], { SE_GRID_HTTP_TIMEOUT: "0" }, /SE_GRID_HTTP_TIMEOUT must be at least 1ms/],
    [["-listen-address", "a:b"], {}, /--listen-address must be host:port/],
    [["--log-level"], {}, /--log-level needs a value/],
    [["--password=hunter2"], {}, /unknown flag "--password"; see --help/],
    [["srve"], {}, /unknown command "srve"/],
    [[], { TLS_CERT_FILE: "cert.pem" }, /TLS needs both/],
    [["--tls-client-ca-file=ca.pem"], {}, /TLS needs both/],
    [
      ["--tls-cert-file=none.pem", "--tls-key-file=none.pem"],
      {},
      /--tls-cert-file "none.pem" cannot be read/,
    ],
    [["--grid-ca-file=deno.json"], {}, /--grid-ca-file "deno.json" does not hold PEM certificates/],
    [[], { SE_GRID_URL: "http://admin:hunter2@[/graphql" }, /SE_GRID_URL must be a URL/],
    [[], { SE_ACCESS_TOKEN: "hunter2\nx" }, /SE_ACCESS_TOKEN must be one line/],
    [[], { SE_GRID_ALLOWED_HOSTS: "http://admin:hunter2@hub" }, /SE_GRID_ALLOWED_HOSTS must list/],
  ];
  for (const [args, env, message] of cases) {
    const { code, stdout, stderr } = await cli(args, { env: { LISTEN_ADDRESS: "127.0.0.1:0", ...env } });
    assert.match(stderr, message);
    assert.match(stderr, /^selenium-grid-scaler: .*\n$/);
    assert.doesNotMatch(stderr, /hunter2/);
    assert.deepEqual([code, stdout], [2, ""]);
  }
});

Deno.test("a Deno that is too old is named, and a newer one is not", async () => {
  const onDeno = (version) => {
    const pretend = `Object.defineProperty(Deno, "version", { value: { deno: "${version}" } })`;
    const preload = `--preload=data:text/javascript,${encodeURIComponent(pretend)}`;
    return run([Deno.execPath(), "run", "--quiet", preload, PROGRAM, "--version"]);
  };
  const { code, stderr } = await onDeno("2.6.8");
  assert.match(stderr, /^selenium-grid-scaler: Deno 2\.6\.8 is too old: .* or later is needed.*\n$/);
  assert.deepEqual([code, (await onDeno("2.10.0")).code], [2, 0]);
});

Deno.test("an address in use is a failure, with exit code 1", async () => {
  using taken = await serve(createServer());
  const { code, stderr } = await cli([`--listen-address=127.0.0.1:${taken.port}`]);
  assert.match(stderr, /^selenium-grid-scaler: cannot listen on .* already in use\n$/);
  assert.equal(code, 1);
});

Deno.test("a flag wins over its variable, and :port is every interface", async () => {
  await using scaler = await runScaler(
    { LISTEN_ADDRESS: "not an address" },
    { args: ["-listen-address", ":0"] },
  );
  assert.match(scaler.listening.address, /^:\d+$/);
  assert.equal(await scaler.health(), "SERVING");
});

Deno.test("--version and --help exit 0, and docs/configuration.md has every setting as --help has it", async () => {
  assert.match((await cli(["--version"])).stdout, /^selenium-grid-scaler \d+\.\d+\.\d+\n$/);
  const { code, stdout } = await cli(["-help"], { env: { LOG_LEVEL: "bad" } });
  assert.equal(code, 0);
  const helped = [...stdout.matchAll(/^ {2}(?:(--\S+) \w+, )?([A-Z_]+)=\w+\n.*?(?: Default: (\S+))?$/gm)]
    .map(([, flag = "", variable, fallback = ""]) => [flag, variable, fallback]);
  const docs = Deno.readTextFileSync(`${ROOT}docs/configuration.md`);
  const documented = [...docs.matchAll(/^- (?:`(--\S+)`, )?`([A-Z_]+)`(?: \(default `(\S+)`\))?:/gm)]
    .map(([, flag = "", variable, fallback = ""]) => [flag, variable, fallback]);
  assert.ok(helped.length > 10);
  assert.deepEqual(documented, helped);
  for (const [flag] of stdout.matchAll(/--[a-z-]+/g)) assert.ok(docs.includes(flag), flag);
});

Deno.test("the demo shows our numbers beside KEDA's, an overflow, and why a request starts nothing", async () => {
  const output = await mustRun([Deno.execPath(), "task", "--quiet", "demo"]);
  assert.match(output, /One test asks for just firefox +0 \(0\) +0 \(0\) +1 \(0\)/);
  assert.match(output, /Those four are running +4 \(0\)/);
  assert.match(output, /Spot is full, and three more want firefox +0 \(0\) +0 \(0\) +2 \(3\) +3 \(3\)/);
  assert.match(
    output,
    /Why: No pool offers this. The nearest is chrome. platformName is "windows" in the request/,
  );
});
