import assert from "node:assert/strict";
import http from "node:http";
import net from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { certificate, clientSecurity } from "../support/certificates.ts";
import { CHROME, fakeGrid, queueOf, serve } from "../support/grid.ts";
import { freePort, tempDir, until } from "../support/process.ts";
import { connect, runScaler } from "../support/scaler.ts";

const [ca, otherCa] = [await certificate("ca"), await certificate("other ca")];
const [server, otherServer] = [await certificate("server", ca), await certificate("other server", otherCa)];

/** Whether a new connection gets an answer. */
async function reaches({ address }, security) {
  using keda = connect(address, security);
  // Deno's TLS client can miss a refusal that comes straight after the handshake, and then waits for ever.
  return await Promise.race([
    keda.health().then(() => true, () => false),
    delay(20_000, false, { ref: false }),
  ]);
}

/** Lays files out as Kubernetes mounts a Secret: links into a folder that is swapped in one step. */
function mount(dir, files) {
  const version = Deno.makeTempDirSync({ dir: dir.path });
  for (const [name, text] of Object.entries(files)) Deno.writeTextFileSync(`${version}/${name}`, text);
  Deno.symlinkSync(version, `${dir.path}/..new`);
  Deno.renameSync(`${dir.path}/..new`, `${dir.path}/..data`);
  const linked = new Set(Deno.readDirSync(dir.path).map(({ name }) => name));
  for (const name of Object.keys(files).filter((name) => !linked.has(name))) {
    Deno.symlinkSync(`..data/${name}`, `${dir.path}/${name}`);
  }
}

Deno.test("TLS: a rotated pair is picked up, and the last good one serves meanwhile", async () => {
  using dir = tempDir();
  mount(dir, server);
  await using scaler = await runScaler({
    TLS_CERT_FILE: `${dir.path}/cert`,
    TLS_KEY_FILE: `${dir.path}/key`,
  });
  assert.equal(await reaches(scaler, clientSecurity(ca)), true);
  assert.equal(await reaches(scaler, undefined), false);

  mount(dir, { cert: otherServer.cert, key: server.key });
  await scaler.logged("keeping the last good certificates");
  assert.equal(await reaches(scaler, clientSecurity(ca)), true);

  mount(dir, otherServer);
  await scaler.logged("certificates reloaded");
  assert.equal(await reaches(scaler, clientSecurity(otherCa)), true);
  assert.equal(await reaches(scaler, clientSecurity(ca)), false);
});

Deno.test("mutual TLS: only a client of the CA gets in, and a rotation fails no call in flight", async () => {
  using dir = tempDir();
  const waiting = [];
  using grid = await fakeGrid((response) => waiting.push(response));
  mount(dir, { ...server, ca: ca.cert });
  const files = {
    TLS_CERT_FILE: `${dir.path}/cert`,
    TLS_KEY_FILE: `${dir.path}/key`,
    TLS_CLIENT_CA_FILE: `${dir.path}/ca`,
  };
  await using scaler = await runScaler({ ...files, SE_GRID_HTTP_TIMEOUT: "30s" });
  const [client, stranger] = [await certificate("client", ca), await certificate("stranger", otherCa)];
  const admitted = () =>
    Promise.all([client, stranger, undefined].map((pair) => reaches(scaler, clientSecurity(ca, pair))));
  assert.deepEqual(await admitted(), [true, false, false]);

  using keda = connect(scaler.address, clientSecurity(ca, client));
  const call = keda.metric(grid.chrome);
  await until("the query", () => waiting.length === 1);
  mount(dir, { ...server, ca: otherCa.cert });
  await scaler.logged("certificates reloaded");
  waiting[0].end(queueOf(2));
  assert.equal(await call, 2);
  assert.deepEqual(await admitted(), [false, true, false]);
});

Deno.test("unsafeSsl holds for its own trigger alone, whatever the environment says", async () => {
  await using scaler = await runScaler({ SE_GRID_SNAPSHOT_MAX_AGE: "1m", NODE_TLS_REJECT_UNAUTHORIZED: "0" });
  for (const maxVersion of ["TLSv1.2", "TLSv1.3"]) {
    using grid = await fakeGrid(queueOf(1), { ...server, maxVersion });
    assert.equal(await scaler.metric({ ...grid.chrome, unsafeSsl: "true" }), 1);
    // More than once, because a resumed session is not verified again.
    for (let i = 0; i < 3; i++) await scaler.fails(grid.chrome, "UNAVAILABLE", /not trusted/);
    assert.equal(grid.requests.length, 1);
  }
});

Deno.test("--grid-ca-file trusts a CA or a self-signed certificate, checks the name, and follows the file", async () => {
  using dir = tempDir();
  using signed = await fakeGrid(queueOf(1), server);
  using selfSigned = await fakeGrid(queueOf(2), otherCa);
  using misnamed = await fakeGrid(queueOf(3), await certificate("misnamed", ca, ["grid.test"]));
  await using scaler = await runScaler({
    SE_GRID_CA_FILE: dir.write("ca.pem", `\uFEFF${ca.cert}`.replaceAll("\n", "\r\n")),
  });
  assert.equal(await scaler.metric(signed.chrome), 1);
  await scaler.fails(selfSigned.chrome, "UNAVAILABLE", /not trusted/);
  await scaler.fails(misnamed.chrome, "UNAVAILABLE", /certificate for another name/);

  dir.write("ca.pem", otherCa.cert);
  await scaler.logged("certificates reloaded");
  assert.equal(await scaler.metric(selfSigned.chrome), 2);
  await scaler.fails(signed.chrome, "UNAVAILABLE", /not trusted/);
});

Deno.test("the runtime's own authorities are trusted, with --grid-ca-file or without", async () => {
  using dir = tempDir();
  using grid = await fakeGrid(queueOf(20_000), server);
  // DENO_CERT adds to the public authorities, which no test can have a certificate from.
  const env = { DENO_CERT: dir.write("public.pem", ca.cert), SE_GRID_HTTP_TIMEOUT: "30s" };
  for (const SE_GRID_CA_FILE of ["", dir.write("other.pem", otherCa.cert)]) {
    await using scaler = await runScaler({ ...env, SE_GRID_CA_FILE });
    assert.equal(await scaler.metric(grid.chrome), 20_000);
  }
});

Deno.test("proxies carry queries, verified as ever; a wildcard host gets no credentials", async () => {
  using dir = tempDir();
  using local = await fakeGrid(queueOf(1));
  using secure = await fakeGrid(queueOf(3), await certificate("grid", ca, ["grid.test"]));
  const seen = [];
  const note = ({ method, url, headers }) =>
    seen.push([method, url, headers["proxy-authorization"], headers.authorization]);
  using proxy = await serve(
    http.createServer((request, response) => note(request) && response.end(queueOf(2))).on(
      "connect",
      (request, socket) => {
        note(request);
        if (request.url.startsWith("denied")) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
        socket.write("HTTP/1.1 200 OK\r\n\r\n");
        socket.pipe(net.connect(secure.port, "127.0.0.1").on("error", () => {})).pipe(socket);
      },
    ),
  );
  await using scaler = await runScaler({
    HTTP_PROXY: `me:p@s3cret@127.0.0.1:${proxy.port}`,
    https_proxy: `http://me:p%40s3cret@127.0.0.1:${proxy.port}`,
    SE_GRID_ALLOWED_HOSTS: `*.test,127.0.0.1:${local.port}`,
    SE_GRID_CA_FILE: dir.write("ca.pem", ca.cert),
    SE_ACCESS_TOKEN: "own",
  });
  assert.equal(await scaler.metric(local.chrome), 1);
  assert.equal(await scaler.metric({ ...CHROME, url: "http://grid.test/graphql" }), 2);
  assert.equal(await scaler.metric({ ...CHROME, url: "https://grid.test/graphql" }), 3);
  const login = `Basic ${btoa("me:p@s3cret")}`;
  assert.deepEqual(seen, [
    ["POST", "http://grid.test/graphql", login, undefined],
    ["CONNECT", "grid.test:443", login, undefined],
  ]);
  assert.equal(secure.requests[0].headers["proxy-authorization"], undefined);

  await scaler.fails({ url: "https://other.test/graphql" }, "UNAVAILABLE", /certificate for another name/);
  assert.equal(await scaler.metric({ ...CHROME, url: "https://other.test/graphql", unsafeSsl: "true" }), 3);
  await scaler.fails(
    { url: "https://denied.test/graphql" },
    "UNAVAILABLE",
    /through the proxy 127.0.0.1:\d+ /,
  );
  assert.doesNotMatch(scaler.output, /s3cret/);
});

Deno.test("a proxy that is down or silent is named, and ends the call", async () => {
  using silent = await serve(net.createServer((socket) => socket.resume()));
  const env = {
    HTTP_PROXY: `127.0.0.1:${freePort()}`,
    HTTPS_PROXY: `127.0.0.1:${silent.port}`,
    SE_GRID_HTTP_TIMEOUT: "300ms",
  };
  await using scaler = await runScaler(env);
  await scaler.fails({ url: "http://grid.test/graphql" }, "UNAVAILABLE", /through the proxy.*NO_PROXY/);
  await scaler.fails({ url: "https://grid.test/graphql" }, "UNAVAILABLE", /did not answer/);
  await until("the connection to the proxy to close", () => silent.sockets.size === 0, 3000);
});
