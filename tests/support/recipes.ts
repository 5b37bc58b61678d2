import { loadAll } from "js-yaml";
import { mustRun, need, ROOT } from "./process.ts";

export const RECIPES = [...Deno.readDirSync(`${ROOT}deploy/recipes`)]
  .filter(({ isDirectory }) => isDirectory).map(({ name }) => name);

/** The objects that `kubectl apply -k` makes of a recipe. */
export async function recipe(name, deploy = `${ROOT}deploy`) {
  const kubectl = await need("kubectl", "kubernetes-client (conda-forge)");
  return loadAll(await mustRun([kubectl, "kustomize", `${deploy}/recipes/${name}`]));
}
