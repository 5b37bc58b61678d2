// A real Kubernetes API server on loopback, with KEDA's CRDs. On request it gets Kubernetes' own controllers and
// KEDA's operator. No pod runs: tests/cluster is for that.
import { loadAll } from "js-yaml";
import { certificate } from "./certificates.ts";
import { freePort, mustRun, need, ROOT, run, start, tempDir } from "./process.ts";

/** KEDA's files are not part of this repository. A test is skipped without those that it names here. */
export function needing(name, ...variables) {
  const ignore = variables.some((variable) => !Deno.env.get(variable));
  return { name: `${name} (needs ${variables.join(", ")})`, ignore };
}

export const manifest = (name) => loadAll(Deno.readTextFileSync(`${ROOT}deploy/${name}`));
const kubectl = () => need("kubectl", "kubernetes-client (conda-forge)");

/** An example's objects under another name, polling every second, with its trigger changed. */
export function example(file, name, metadata, trigger = {}) {
  const [resource, ...targets] = manifest(file);
  const [original] = resource.spec.triggers;
  resource.spec.pollingInterval = 1;
  resource.spec.triggers = [{ ...original, metadata: { ...original.metadata, ...metadata }, ...trigger }];
  for (const { spec } of targets) {
    resource.spec.scaleTargetRef.name = name;
    spec.selector.matchLabels.app = spec.template.metadata.labels.app = name;
    spec.replicas = 0;
  }
  return [resource, ...targets].map((object) => ({ ...object, metadata: { ...object.metadata, name } }));
}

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

/** KEDA_CRDS names a folder with KEDA's CRDs, its config/crd/bases. */
export async function startCluster() {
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
  await ctl(["apply", "--server-side", "-f", Deno.env.get("KEDA_CRDS")]);
  await ctl(["wait", "--for=condition=Established", "crd", "--all"]);
  await ctl(["create", "namespace", "selenium"]);

  const client = parts.use(Deno.createHttpClient({ caCerts: [ca.cert] }));
  const kedaEnv = {
    KUBECONFIG,
    WATCH_NAMESPACE: "",
    POD_NAMESPACE: "selenium",
    KEDA_CLUSTER_OBJECT_NAMESPACE: "selenium",
  };

  /** One request to the API server, which costs far less than a kubectl. A missing object gives undefined. */
  async function api(method, path, body) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const response = await fetch(`https://127.0.0.1:${port}${path}`, {
      client,
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": type },
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    if (response.ok) return answer;
    if (response.status !== 404) throw new Error(`${method} ${path}: ${answer.message}`);
  }
  const apply = (items, ...flags) =>
    ctl(
      ["apply", "--validate=strict", ...flags, "-f", "-"],
      JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    );

  const owned = parts.move();
  return {
    KUBECONFIG,
    ctl,
    api,
    apply,
    get: async (...what) => JSON.parse(await ctl(["get", ...what, "-o", "json"])),
    /** A ScaledJob's Jobs. */
    jobsOf: async (name) =>
      (await api("GET", `/apis/batch/v1/jobs?labelSelector=scaledjob.keda.sh/name=${name}`)).items,

    /** Makes the pods of Jobs and Deployments, and deletes what has lost its owner. */
    async startControllers() {
      const controllers = ["job", "deployment", "replicaset", "garbage-collector"];
      return owned.use(start([
        await need("kube-controller-manager", "kubernetes-server (conda-forge)"),
        ...flags({
          "kubeconfig": KUBECONFIG,
          "secure-port": 0,
          "leader-elect": false,
          "controllers": controllers.map((name) => `${name}-controller`).join(),
        }),
      ]));
    },

    /** KEDA_OPERATOR names KEDA's cmd/operator. */
    startOperator: () =>
      owned.use(start([
        Deno.env.get("KEDA_OPERATOR"),
        ...flags({
          "cert-dir": dir.path,
          "metrics-bind-address": "0",
          "health-probe-bind-address": "0",
          "metrics-service-bind-address": `127.0.0.1:${freePort()}`,
        }),
      ], { env: kedaEnv })),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
