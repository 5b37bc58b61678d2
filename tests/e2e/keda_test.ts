import assert from "node:assert/strict";
import net from "node:net";
import { certificate } from "../support/certificates.ts";
import { example, kustomized, needing, startCluster } from "../support/cluster.ts";
import { serve } from "../support/grid.ts";
import { freePort, tempDir, until } from "../support/process.ts";
import { runScaler } from "../support/scaler.ts";
import { RealGrid } from "../support/selenium.ts";

const WITHIN = 120_000;

/** How many GetMetrics calls the scaler has answered, by status. */
async function calls(scaler) {
  const lines = (await (await scaler.get("/metrics")).text()).matchAll(
    /method="GetMetrics",status="(\w+)"\} (\d+)/g,
  );
  return Object.fromEntries(lines.map(([, status, count]) => [status, Number(count)]));
}

async function morePolls(scaler, count) {
  const { OK = 0 } = await calls(scaler);
  await until(`${count} more polls`, async () => (await calls(scaler)).OK >= OK + count, WITHIN);
}

Deno.test(needing("KEDA's operator", "KEDA_CRDS", "KEDA_OPERATOR"), async (t) => {
  await using grid = new RealGrid();
  await using cluster = await startCluster();
  await grid.hub();
  const env = { SE_GRID_URL: grid.url, HTTP_ADDRESS: "127.0.0.1:0", SE_GRID_SNAPSHOT_MAX_AGE: "" };
  await using scaler = await runScaler(env);
  const operator = cluster.startOperator();
  const ours = { scalerAddress: scaler.address };
  const eventsOf = async (name) =>
    (await cluster.get("events", "--field-selector", `involvedObject.name=${name}`)).items;
  const ready = async (name) =>
    (await cluster.get("scaledjob", name)).status?.conditions?.find(({ type }) => type === "Ready")?.status;
  const clear = () => cluster.ctl(["delete", "scaledjobs,scaledobjects", "--all"]);

  await t.step(
    "an HPA has the same metric as under the built-in trigger, and its Deployment leaves zero",
    async () => {
      const pool = { browserVersion: "133.0", platformName: "Windows 11" };
      const builtIn = { type: "selenium-grid", metadata: { url: grid.url, browserName: "firefox", ...pool } };
      const objects = [
        ...example("scaledobject-example.yaml", "ours", { ...ours, ...pool }),
        ...example("scaledobject-example.yaml", "theirs", {}, builtIn),
      ];
      await cluster.apply(objects);
      const hpas = await until(
        "two HPAs",
        async () => (await cluster.get("hpa")).items.length === 2 && cluster.get("hpa"),
        WITHIN,
      );
      const [first, second] = hpas.items.map((
        { spec: { metrics: [{ external }] } },
      ) => [external.metric.name, external.target]);
      assert.deepEqual(first, second);
      assert.equal(first[0], "s0-selenium-grid-firefox-133-0-Windows 11");

      grid.session({ browserName: "firefox", ...pool });
      await until(
        "a replica",
        async () => (await cluster.get("deployment", "ours")).spec.replicas === 1,
        WITHIN,
      );
      grid.hangUp();
      await clear();
    },
  );

  await t.step("a bad key and a dead Grid each turn Ready False, with our message in an Event", async () => {
    const cases = {
      "bad-key": [{ nodeMaxSessions: "many" }, /nodeMaxSessions must be a whole number, not "many"/],
      "dead-grid": [
        { url: `http://127.0.0.1:${freePort()}/graphql` },
        /refused the connection; check that it is running/,
      ],
    };
    for (const [name, [metadata, text]] of Object.entries(cases)) {
      await cluster.apply(example("scaledjob-example.yaml", name, { ...ours, ...metadata }));
      await until(
        `${name}'s Event`,
        async () => (await eventsOf(name)).some(({ message }) => text.test(message)),
        WITHIN,
      );
      await until(`${name} not to be Ready`, async () => await ready(name) === "False", WITHIN);
    }
    await clear();
  });

  await t.step(
    "mutual TLS through a TriggerAuthentication, and no poll fails as connections reach their age",
    async () => {
      using dir = tempDir();
      const ca = await certificate("ca");
      const [server, client] = [await certificate("server", ca), await certificate("keda", ca)];
      const files = {
        TLS_CERT_FILE: dir.write("cert", server.cert),
        TLS_KEY_FILE: dir.write("key", server.key),
        TLS_CLIENT_CA_FILE: dir.write("ca", ca.cert),
      };
      await using secure = await runScaler({ ...env, ...files, MAX_CONNECTION_AGE: "300ms" });
      let connections = 0;
      using relay = await serve(net.createServer((socket) => {
        connections++;
        socket.pipe(
          net.connect(Number(secure.address.split(":")[1]), "127.0.0.1").on("error", () => socket.destroy()),
        ).pipe(socket);
      }));

      const authentication = (await kustomized("mutual-tls")).find(({ kind }) =>
        kind === "TriggerAuthentication"
      );
      const stringData = { "ca.crt": ca.cert, "tls.crt": client.cert, "tls.key": client.key };
      const secret = {
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: authentication.spec.secretTargetRef[0].name },
        stringData,
      };
      const names = ["tls-0", "tls-1", "tls-2", "tls-3", "tls-4"];
      const trigger = [
        { scalerAddress: `127.0.0.1:${relay.port}`, enableTLS: "true" },
        { authenticationRef: { name: authentication.metadata.name } },
      ];
      await cluster.apply([
        secret,
        authentication,
        ...names.flatMap((name) => example("scaledjob-example.yaml", name, ...trigger)),
      ]);
      await morePolls(secure, 20);

      const logged = operator.output.length;
      await morePolls(secure, 150);
      assert.ok(connections > 20, `${connections} connections`);
      assert.doesNotMatch(operator.output.slice(logged), /rpc error/);
      assert.deepEqual(Object.keys(await calls(secure)), ["OK"]);
      assert.deepEqual(await Promise.all(names.map(ready)), names.map(() => "True"));
    },
  );
});
