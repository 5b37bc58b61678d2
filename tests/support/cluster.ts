// A real Kubernetes API server on loopback, with KEDA's CRDs, and on request KEDA's operator. No pod ever runs.
import { loadAll } from "js-yaml";
import { certificate } from "./certificates.ts";
import { freePort, mustRun, need, ROOT, run, start, tempDir } from "./process.ts";

export const manifest = (name) => loadAll(Deno.readTextFileSync(`${ROOT}deploy/${name}`));
const kubectl = () => need("kubectl", "kubernetes-client (conda-forge)");

/** The objects of `deploy` with these components. */
export async function kustomized(...components) {
  using dir = tempDir();
  const relative = (path) => `${"../".repeat(dir.path.split("/").length)}${ROOT.slice(1)}${path}`;
  const overlay = {
    resources: [relative("deploy")],
    components: components.map((name) => relative(`deploy/components/${name}`)),
  };
  dir.write("kustomization.yaml", JSON.stringify(overlay));
  return loadAll(await mustRun([await kubectl(), "kustomize", dir.path]));
}

export async function startCluster() {
  const crds = Deno.env.get("KEDA_CRDS");
  if (!crds) {
    throw new Error("missing prerequisite: set KEDA_CRDS to a folder with KEDA's CRDs (config/crd/bases)");
  }
  await using parts = new AsyncDisposableStack();
  const dir = parts.use(tempDir());
  const ca = await certificate("cluster ca");
  const pair = await certificate("cluster", ca);
  const [caFile, cert, key] = [
    dir.write("ca.crt", ca.cert),
    dir.write("tls.crt", pair.cert),
    dir.write("tls.key", pair.key),
  ];
  const [etcd, peer, port, token] = [
    `http://127.0.0.1:${freePort()}`,
    `http://127.0.0.1:${freePort()}`,
    freePort(),
    crypto.randomUUID(),
  ];
  const flags = (options) => Object.entries(options).map(([name, value]) => `--${name}=${value}`);

  parts.use(start([
    await need("etcd", "etcd (conda-forge)"),
    ...flags({
      "data-dir": `${dir.path}/etcd`,
      "listen-client-urls": etcd,
      "advertise-client-urls": etcd,
      "listen-peer-urls": peer,
    }),
  ]));
  const apiServer = parts.use(start([
    await need("kube-apiserver", "kubernetes-server (conda-forge)"),
    ...flags({
      "etcd-servers": etcd,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "endpoint-reconciler-type": "none",
      "tls-cert-file": cert,
      "tls-private-key-file": key,
      "token-auth-file": dir.write("tokens", `${token},admin,admin,system:masters`),
      "service-account-issuer": "https://localhost",
      "service-account-key-file": cert,
      "service-account-signing-key-file": key,
      "disable-admission-plugins": "ServiceAccount",
    }),
  ]));
  const KUBECONFIG = dir.write(
    "kubeconfig",
    JSON.stringify({
      clusters: [{
        name: "test",
        cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": caFile },
      }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace: "selenium" } }],
      "current-context": "test",
    }),
  );
  const command = [await kubectl(), `--kubeconfig=${KUBECONFIG}`, `--cache-dir=${dir.path}/cache`];
  const ctl = (args, input) => mustRun([...command, ...args], { input });
  await apiServer.ready(
    "the API server",
    async () => (await run([...command, "get", "--raw=/readyz"])).code === 0,
    120_000,
  );
  await ctl(["apply", "--server-side", "-f", crds]);
  await ctl(["wait", "--for=condition=Established", "crd", "--all"]);
  await ctl(["create", "namespace", "selenium"]);

  const owned = parts.move();
  return {
    ctl,
    apply: (items, ...flags) =>
      ctl(
        ["apply", "--validate=strict", ...flags, "-f", "-"],
        JSON.stringify({ apiVersion: "v1", kind: "List", items }),
      ),
    get: async (...what) => JSON.parse(await ctl(["get", ...what, "-o", "json"])),
    startOperator(binary) {
      const addresses = ["metrics", "health-probe", "metrics-service"].map((name) =>
        `--${name}-bind-address=127.0.0.1:${freePort()}`
      );
      const env = {
        KUBECONFIG,
        WATCH_NAMESPACE: "",
        POD_NAMESPACE: "selenium",
        KEDA_CLUSTER_OBJECT_NAMESPACE: "selenium",
      };
      return owned.use(start([binary, `--cert-dir=${dir.path}`, ...addresses], { env }));
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
