import assert from "node:assert/strict";
import { once } from "node:events";
import { status } from "@grpc/grpc-js";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { SCALER_SERVICE } from "../../src/keda/protocol.ts";
import { CHROME, fakeGrid, queueOf } from "../support/grid.ts";
import { runScaler } from "../support/scaler.ts";

Deno.test("KEDA's calls", async (t) => {
  using grid = await fakeGrid(sampleResponse([{ stereotype: CHROME, busy: 1 }], [CHROME, CHROME]));
  await using scaler = await runScaler();
  const spec = (scalerMetadata) => scaler.client.call(SCALER_SERVICE.GetMetricSpec, { scalerMetadata });

  await t.step(
    "GetMetricSpec names the metric as KEDA does, never fails, and leaves the Grid alone",
    async () => {
      const metadata = {
        ...grid.chrome,
        browserName: "Chrome",
        browserVersionFromEnv: "131.0",
        platformName: "Windows 11 (a/b:%)",
      };
      assert.deepEqual(
        await spec({ ...metadata, nodeMaxSessions: "many", capabilities: "{".repeat(1_000_000) }),
        {
          metricSpecs: [{
            metricName: "selenium-grid-Chrome-131-0-Windows 11 -a-b---",
            targetSize: 1,
            targetSizeFloat: 1,
          }],
        },
      );
      assert.equal((await spec({})).metricSpecs[0].metricName, "selenium-grid");
      assert.equal(grid.requests.length, 0);
    },
  );

  await t.step(
    "GetMetrics echoes the name and fills both fields, from one POST of the short query",
    async () => {
      const request = {
        scaledObjectRef: { scalerMetadata: { ...grid.chrome, scalerAddress: "x", other: "y" } },
        metricName: "any",
      };
      assert.deepEqual(await scaler.client.call(SCALER_SERVICE.GetMetrics, request), {
        metricValues: [{ metricName: "any", metricValue: 3, metricValueFloat: 3 }],
      });
      const [{ method, body, headers }, ...more] = grid.requests;
      assert.deepEqual([method, headers.authorization, more], ["POST", undefined, []]);
      assert.doesNotMatch(JSON.parse(body).query, /grid|capabilities/);
    },
  );

  await t.step("IsActive is metric > activationThreshold", async () => {
    assert.equal((await scaler.poll({ ...grid.chrome, activationThreshold: "2" })).active, true);
    assert.equal((await scaler.poll({ ...grid.chrome, activationThreshold: "3" })).active, false);
  });

  await t.step("includeOngoingSessions wins over jobScalingStrategy", async () => {
    const cases = [
      [{ jobScalingStrategy: "accurate" }, 2],
      [{ jobScalingStrategy: "eager" }, 2],
      [{ jobScalingStrategy: "custom" }, 3],
      [{ jobScalingStrategy: "accurate", includeOngoingSessions: "t" }, 3],
      [{ jobScalingStrategy: "default", includeOngoingSessions: "0" }, 2],
    ];
    for (const [keys, metric] of cases) {
      assert.equal(await scaler.metric({ ...grid.chrome, ...keys }), metric);
    }
  });

  await t.step("a key wins over its FromEnv form, which is the value itself", async () => {
    assert.equal(
      await scaler.metric({ urlFromEnv: grid.url, browserName: " ", browserNameFromEnv: "chrome" }),
      3,
    );
    assert.equal(await scaler.metric({ ...grid.chrome, browserNameFromEnv: "firefox" }), 3);
  });

  await t.step("bad metadata is INVALID_ARGUMENT, with the key, the rule and the value", async () => {
    const cases = [
      [{ url: "" }, /^url is missing.*SE_GRID_URL/],
      [{ url: "hub:4444/graphql" }, /^url must be a URL.*"hub:4444\/graphql"/],
      [{ nodeMaxSessions: "-1" }, /^nodeMaxSessions must be 0 or more, not "-1"/],
      [{ activationThreshold: "0x10" }, /^activationThreshold must be a whole number, not "0x10"/],
      [{ unsafeSsl: "yes\n\x1b[31m" }, /^unsafeSsl must be true or false, not "yes\\u000a\\u001b\[31m"/],
      [{ capabilities: "[]" }, /^capabilities must be a JSON object/],
      [{ requestMatching: "loose" }, /^requestMatching must be one of strict, grid/],
      [{ username: "admin" }, /^username is set but password is not.*passwordFromEnv/],
    ];
    for (const [keys, message] of cases) {
      await scaler.fails({ ...grid.chrome, ...keys }, "INVALID_ARGUMENT", message);
    }
    await assert.rejects(scaler.client.call(SCALER_SERVICE.GetMetrics, {}), {
      code: status.INVALID_ARGUMENT,
    });
  });

  await t.step("the streams are UNIMPLEMENTED", async () => {
    for (const method of ["StreamIsActive", "StreamMetricSpec"]) {
      const [error] = await once(scaler.stream(SCALER_SERVICE[method], {}).resume(), "error");
      assert.equal(error.code, status.UNIMPLEMENTED);
      assert.match(error.details, /type "external"/);
    }
  });

  await t.step("health is the scaler's own, not the Grid's", async () => {
    grid.answer = "broken";
    await scaler.fails(grid.chrome, "UNAVAILABLE", /not JSON/);
    assert.equal(await scaler.health(), "SERVING");
    assert.equal(await scaler.health("externalscaler.ExternalScaler"), "SERVING");
    await assert.rejects(scaler.health("other"), { code: status.NOT_FOUND });
  });
});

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
