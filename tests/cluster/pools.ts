// The pools of deploy/, and the small edits that scenarios make to them.
import { loadAll } from "js-yaml";
import { apply, kustomize, podSpecOf } from "./kubernetes.ts";
import { scalerPages } from "./scaler.ts";
import { eventually } from "./scenario.ts";

export const TEAM = (name) => ({ "acme:team": name });

export const keysOf = (pool) => pool.spec.triggers[0].metadata;
export const nodeOf = (workload) => podSpecOf(workload).containers[0];

/** Sets variables of a container. */
export function setEnv(container, variables) {
  const others = container.env.filter(({ name }) => !(name in variables));
  container.env = [...others, ...Object.entries(variables).map(([name, value]) => ({ name, value }))];
}

/** Spare Nodes would make the number of Jobs depend on timing, so most scenarios turn them off. */
export function withoutSpares(objects) {
  for (const { spec } of objects) for (const { metadata } of spec?.triggers ?? []) delete metadata.spareNodes;
  return objects;
}

/** The ScaledJob of a folder under deploy/, without spare Nodes. */
export const scaledJob = async (folder = "pools/chrome") =>
  withoutSpares(await kustomize(`deploy/${folder}`))[0];

export const releasedScaledJob = () =>
  withoutSpares(loadAll(Deno.readTextFileSync(`${import.meta.dirname}/scaledjob-0.3.0.yaml`)))[0];

/** Renames a ScaledJob, and gives it and its Nodes the tag of the team of that name. */
export function forTeam(name, pool) {
  const tag = JSON.stringify(TEAM(name));
  pool.metadata.name = name;
  keysOf(pool).capabilities = tag;
  setEnv(nodeOf(pool), { SE_NODE_STEREOTYPE_EXTRA: tag });
  return pool;
}

/** The ScaledObject and its Deployment. They run Chrome, which is the only browser that the cluster has. */
export async function scaledDeployment() {
  const objects = await kustomize("deploy/pools/firefox");
  const [scaledObject, deployment] = ["ScaledObject", "Deployment"].map((kind) =>
    objects.find((object) => object.kind === kind)
  );
  keysOf(scaledObject).browserName = "chrome";
  return [scaledObject, deployment];
}

/** Applies pools, and waits until KEDA has polled them and the scaler's warm-up is over. */
export async function deploy(...objects) {
  await apply(objects);
  await using pages = await scalerPages();
  await eventually("the warm-up to end", async () => {
    const { grids } = JSON.parse(await pages.get("/status.json"));
    return grids.length > 0 && !grids.some(({ warmingUp }) => warmingUp);
  });
}
