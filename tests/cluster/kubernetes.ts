// Reads and changes the cluster that up.sh has started. Everything happens in the namespace `selenium`.
import { loadAll } from "js-yaml";
import { mustRun, run } from "../support/process.ts";

/** The image that runs in place of each one that a manifest may name. */
const IMAGES = {
  "selenium-grid-scaler": "scaler",
  "selenium/hub": "hub",
  "selenium/node-": "node",
  "selenium/video": "video",
};
const CTR = ["ctr", "--namespace=k8s.io"];

export const kubectl = (...args) => mustRun(["kubectl", ...args]);

/** The objects at a path such as `api/v1/pods`. */
export async function list(path) {
  const url = `http://127.0.0.1:8001/${path.replace(/\w+$/, "namespaces/selenium/$&")}`;
  return (await (await fetch(url)).json()).items;
}

/** The objects of a kustomization, whose folder is given from the repository's root. */
export const kustomize = async (folder) => loadAll(await kubectl("kustomize", folder));

export const podSpecOf = ({ spec }) => (spec?.jobTargetRef ?? spec)?.template?.spec;

/**
 * Runs `kubectl apply` on the objects. Their images are put on the machine first, since none can be pulled. The Nodes
 * lose their resource requests and limits, so that a small machine has room for them.
 */
export async function apply(objects) {
  const items = structuredClone(objects);
  for (const { containers, initContainers = [] } of items.flatMap((item) => podSpecOf(item) ?? [])) {
    for (const container of [...containers, ...initContainers]) {
      const { image } = container;
      const [, ours] = Object.entries(IMAGES).find(([name]) => image.includes(name));
      const fullName = image.replace(/^selenium\//, "docker.io/$&");
      await mustRun([...CTR, "images", "tag", "--force", `docker.io/lab/${ours}:1`, fullName]);
      if (ours !== "scaler") delete container.resources;
    }
  }
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await mustRun(["kubectl", "apply", "--validate=strict", "-f", "-"], { input });
}

/** Empties the namespace at once, without the grace that a pod's hooks would get. */
export async function clear() {
  await kubectl("delete", "scaledjobs,scaledobjects,jobs,deployments,replicasets,quota,pdb", "--all");
  await kubectl("delete", "pods", "--all", "--force", "--grace-period=0");
  // The kubelet stops no container while its postStart hook runs, and its Node would join the next hub.
  const containers = await mustRun([...CTR, "containers", "list", "--quiet"]);
  for (const id of containers.match(/\w+/g) ?? []) await run([...CTR, "tasks", "kill", "--signal=KILL", id]);
  // KEDA may not hear that a killed scaler has gone, and would then wait on its connection for 15 minutes.
  restartKeda();
  await kubectl("delete", "--raw=/api/v1/namespaces/selenium/events");
  await kubectl("uncordon", "lab");
}

/** Ends KEDA's operator, which up.sh then starts again. */
export function restartKeda() {
  Deno.kill(Number(Deno.readTextFileSync(`${Deno.env.get("CLUSTER_DIR")}/keda-operator.pid`)), "SIGTERM");
}
