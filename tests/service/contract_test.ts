import assert from "node:assert/strict";
import { once } from "node:events";
import { status } from "@grpc/grpc-js";
import { sampleResponse } from "../../src/cli/demo/sample_grid.ts";
import { SCALER_SERVICE } from "../../src/keda/protocol.ts";
import { CHROME, fakeGrid } from "../support/grid.ts";
import { runScaler } from "../support/scaler.ts";

Deno.test("KEDA's calls", async (t) => {
  using grid = await fakeGrid(sampleResponse([{ stereotype: CHROME, busy: 1 }], [CHROME, CHROME]));
  await using scaler = await runScaler();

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
      [{ counting: "loose" }, /^counting must be one of fleet, keda/],
      [
        { spareNodes: "-1" },
        /^spareNodes must be a number of Nodes, a percentage such as 25%, or auto, not "-1"/,
      ],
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
