import assert from "node:assert/strict";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { freePort } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";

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
  assert.equal(
    await authorization(scaler, other, { url: `${own.url}@127.0.0.1:${other.port}/` }),
    basic(own.url.slice(7)),
  );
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
