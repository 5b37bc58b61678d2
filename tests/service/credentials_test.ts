import assert from "node:assert/strict";
import { certificate } from "../support/certificates.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { freePort, tempDir } from "../support/process.ts";
import { cli, runScaler } from "../support/scaler.ts";

const basic = (text) => `Basic ${new TextEncoder().encode(text).toBase64()}`;

async function authorization(scaler, grid, metadata) {
  assert.equal(await scaler.metric({ ...CHROME, ...metadata }), 1);
  return grid.requests.at(-1).headers.authorization;
}

Deno.test("a trigger's credentials: Basic, else a token, else the URL's", async () => {
  using grid = await fakeGrid(queueOf(1));
  await using scaler = await runScaler();
  const url = grid.url.replace("//", "//in:p#a/s@s@");
  const all = { url, username: "üser", password: "pä:ss", accessToken: "tok" };
  const cases = [
    [all, basic("üser:pä:ss")],
    [{ ...all, authType: "BASIC" }, basic("üser:pä:ss")],
    [{ ...all, authType: "OAuth2" }, "OAuth2 tok"],
    [{ ...all, password: "" }, "Bearer tok"],
    [{ ...all, password: "", authType: "Basic" }, basic("in:p#a/s@s")],
    [{ url }, basic("in:p#a/s@s")],
  ];
  for (const [metadata, expected] of cases) {
    assert.equal(await authorization(scaler, grid, metadata), expected);
  }
});

Deno.test("the scaler's own credentials go only to its own Grid", async () => {
  using own = await fakeGrid(queueOf(1));
  using other = await fakeGrid(queueOf(1));
  const env = { SE_GRID_URL: own.url, SE_USERNAME: "admin", SE_PASSWORD: "secret\n" };
  await using scaler = await runScaler(env);
  assert.equal(await authorization(scaler, own, {}), basic("admin:secret"));
  assert.equal(await authorization(scaler, own, { url: `${own.url}?x`, username: "me" }), basic("me:secret"));
  assert.equal(await authorization(scaler, other, { url: other.url }), undefined);
  await scaler.fails({ url: other.url, username: "me" }, "INVALID_ARGUMENT", /withheld/);
  other.answer = (response) => response.writeHead(401).end();
  await scaler.fails(
    other.chrome,
    "UNAVAILABLE",
    new RegExp(`withheld; add 127.0.0.1:${other.port} to SE_GRID_ALLOWED_HOSTS`),
  );

  other.answer = queueOf(1);
  await using allowing = await runScaler({ ...env, SE_GRID_ALLOWED_HOSTS: `127.0.0.1:${other.port}` });
  assert.equal(await authorization(allowing, other, { url: other.url }), basic("admin:secret"));
  assert.equal(await authorization(allowing, own, {}), basic("admin:secret"));
  await allowing.fails(
    { url: `http://localhost:${other.port}/` },
    "INVALID_ARGUMENT",
    /^url .*localhost.* not allowed/,
  );
});

Deno.test("no secret reaches a log, an error or a metric", async () => {
  const echo = (text) => (response, { headers }) =>
    response.end(JSON.stringify({ errors: [{ message: `bad: ${text ?? headers.authorization}` }] }));
  using grid = await fakeGrid(queueOf(1));
  const env = { SE_GRID_URL: grid.url, SE_USERNAME: "admin", SE_PASSWORD: "own-s3cret" };
  await using scaler = await runScaler({ ...env, LOG_LEVEL: "debug", HTTP_ADDRESS: "127.0.0.1:0" });
  const triggers = [
    {},
    { url: grid.url.replace("//", "//u:url#s3cret@") },
    { url: `${grid.url}?token=query-s3cret` },
    { url: `${grid.url};jsessionid=path-s3cret` },
    { url: `${grid.url}%3Bjsessionid=a/s3cret` },
    { url: `${grid.url}?bare-s3cret` },
    { url: "http://u:s3cret@[" },
    { url: "http://u:s3cret" },
    { url: "u:s3cret@hub" },
    { url: `http://u:s3cret@127.0.0.1:${freePort()}` },
    { authType: "Bearer", accessToken: "token-s3cret" },
    { authType: "Bearer", accessToken: "s3cret\r\nX: y" },
    { authType: "Bearer", accessToken: "s3cret€" },
    { authType: "Bearer s3cret" },
  ];
  const answers = [
    queueOf(1),
    echo(),
    echo("own-s3cret"),
    (response, request) => echo(request.url)(response, request),
    (response) => response.writeHead(302, { location: "/login;jsessionid=s3cret" }).end(),
    echo("GET http://bus:s3cret@queue"),
    (response) => response.writeHead(401).end(),
    (response) => response.writeHead(302, { location: "http://u:s3cret@a/?s3cret" }).end(),
  ];
  let said = "";
  for (grid.answer of answers) {
    for (const trigger of triggers) said += await scaler.poll(trigger).catch(({ details }) => details);
  }
  said += await (await scaler.get("/metrics")).text();
  await scaler.kill("SIGTERM");
  said += scaler.output;
  assert.match(said, /GraphQL error.* bad: /);
  const headers = grid.requests.map(({ headers }) => headers.authorization.split(" ")[1]);
  for (const secret of new Set(["s3cret", ...headers])) assert.ok(!said.includes(secret), secret);
});

const OWN = { SE_USERNAME: "admin", SE_PASSWORD: "s3cret" };

Deno.test("a trigger cannot move the scaler's credentials from https to http", async () => {
  using dir = tempDir();
  using plain = await fakeGrid((response) => response.writeHead(401).end());
  const host = `127.0.0.1:${plain.port}`;
  const signsOfTls = [
    { SE_GRID_URL: `https://${host}/graphql` },
    { SE_GRID_URL: `https://127.0.0.1:${freePort()}/graphql` },
    { SE_GRID_CA_FILE: dir.write("ca.pem", (await certificate("ca")).cert) },
  ];
  for (const env of signsOfTls) {
    await using scaler = await runScaler({ ...OWN, ...env, SE_GRID_ALLOWED_HOSTS: host });
    await scaler.fails(plain.chrome, "UNAVAILABLE", /withheld.*use https:\/\//);
    await scaler.fails({ ...plain.chrome, username: "me" }, "INVALID_ARGUMENT", /withheld.*use https:\/\//);
  }
  assert.deepEqual(plain.requests.map(({ headers }) => headers.authorization), Array(3).fill(undefined));
});

Deno.test("unsafeSsl does not take the scaler's credentials past the operator's CA", async () => {
  using dir = tempDir();
  const ca = await certificate("ca");
  using genuine = await fakeGrid(queueOf(1), await certificate("grid", ca));
  using impostor = await fakeGrid(queueOf(1), await certificate("impostor"));
  const SE_GRID_CA_FILE = dir.write("ca.pem", ca.cert);
  const unsafe = { unsafeSsl: "true" };
  const placesOfSecret = [
    { ...OWN, SE_GRID_URL: impostor.url },
    { SE_ACCESS_TOKEN: "s3cret", SE_GRID_URL: impostor.url },
    { SE_GRID_URL: impostor.url.replace("//", "//admin:s3cret@") },
    { SE_GRID_URL: `${impostor.url}?token=s3cret` },
  ];
  for (const env of placesOfSecret) {
    await using scaler = await runScaler({ ...env, SE_GRID_CA_FILE });
    await scaler.fails(unsafe, "UNAVAILABLE", /not trusted.*unsafeSsl does not apply/);
  }
  assert.deepEqual(impostor.requests, []);

  await using scaler = await runScaler({ ...OWN, SE_GRID_CA_FILE, SE_GRID_ALLOWED_HOSTS: "127.0.0.1" });
  assert.equal(await authorization(scaler, genuine, { ...unsafe, url: genuine.url }), basic("admin:s3cret"));
  const withItsOwn = { ...unsafe, url: impostor.url, username: "me", password: "mine" };
  assert.equal(await authorization(scaler, impostor, withItsOwn), basic("me:mine"));
  await scaler.fails({ ...withItsOwn, password: "" }, "UNAVAILABLE", /unsafeSsl does not apply/);
});

Deno.test("with no CA, unsafeSsl works, and the log says once that the credentials are unverified", async () => {
  using grid = await fakeGrid(queueOf(1), await certificate("self-signed"));
  await using scaler = await runScaler({ ...OWN, SE_GRID_URL: grid.url });
  for (const url of ["", `${grid.url}?again`]) {
    assert.equal(await authorization(scaler, grid, { url, unsafeSsl: "true" }), basic("admin:s3cret"));
  }
  await scaler.kill("SIGTERM");
  const warnings = scaler.logs("the scaler's credentials go to a Grid that is not verified");
  assert.deepEqual(warnings.map(({ level, grid }) => [level, grid]), [["warn", grid.url]]);
});

Deno.test("a URL that reads as two hosts is sent to neither", async () => {
  using first = await fakeGrid(queueOf(1));
  using second = await fakeGrid(queueOf(1));
  await using scaler = await runScaler();
  const withPassword = first.url.replace("//", "//me:p#s3cret@");
  for (const start of [`${first.url}?token=s3cret&user=me`, `${first.url}/me`, `${withPassword}?user=me`]) {
    const url = `${start}@127.0.0.1:${second.port}`;
    assert.doesNotMatch(await scaler.fails({ url }, "INVALID_ARGUMENT", /^url .*two hosts.*%40/), /s3cret/);
  }
  assert.deepEqual([...first.requests, ...second.requests], []);
  assert.equal(await authorization(scaler, first, { url: `${first.url}?user=me%40corp.example` }), undefined);
});

Deno.test("a secret typed in the wrong place is not echoed", async () => {
  const commands = [
    ["explain", "-f", "http://admin:s3cret@127.0.0.1:1/graphql"],
    ["explain", "--snapshot", "http://127.0.0.1:1/graphql?t=s3cret", "browserName=chrome"],
    ["explain", "password:s3cret"],
    ["explain", "--password:s3cret"],
    ["SE_PASSWORD=s3cret"],
  ];
  for (const args of commands) {
    const { code, stdout, stderr } = await cli(args);
    assert.equal(code, 2, stderr);
    assert.doesNotMatch(stdout + stderr, /s3cret/);
  }
});
