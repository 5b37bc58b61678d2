import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { Connections } from "../../src/grid/connections.ts";
import { queryGrid } from "../../src/grid/query.ts";
import { resolveTarget } from "../../src/grid/target.ts";
import { parseGrid } from "../../src/keda/trigger.ts";
import { certificate } from "../support/certificates.ts";
import { fakeGrid } from "../support/grid.ts";

Deno.test("a reader that stalls stops the Grid's sending, over HTTP and HTTPS", async () => {
  for (const tls of [undefined, await certificate("grid")]) {
    let sentMiB = 0;
    const body = function* () {
      for (; sentMiB < 400; sentMiB++) yield new Uint8Array(2 ** 20);
    };
    using grid = await fakeGrid(
      (response) => Readable.from(body(), { objectMode: false }).pipe(response),
      tls,
    );
    const target = resolveTarget(parseGrid({ url: grid.url, unsafeSsl: "true" }), {});
    const stalled = { window: () => 4, push: () => new Promise(() => {}), end() {} };
    await assert.rejects(
      queryGrid(target, new Connections({}).route(target), { timeout: 1000 }, stalled),
      /did not finish/,
    );
    // The kernel's buffers hold a few MiB.
    assert.ok(sentMiB < 40, `${sentMiB} MiB were sent to ${grid.url}`);
  }
});
