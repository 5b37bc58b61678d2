// Finds a hub that fails a request at once when no Node can run it, so that no queue ever asks for the first Node.
import { printable } from "../base/text.ts";
import { at, inSameNamespace, list, text } from "./objects.ts";

const VARIABLE = "SE_REJECT_UNSUPPORTED_CAPS";
const FLAG = /--reject-unsupported-caps[ =]+true\b/i;

/** Gives a printable name for each Deployment or StatefulSet that runs such a hub. */
export function rejectingHubs(objects: unknown[]): Map<unknown, string> {
  const maps = objects.filter((it) => text(it, "kind") === "ConfigMap");
  function rejects(container: unknown, workload: unknown): boolean {
    const variables = new Map(list(container, "env").map((it) => [text(it, "name"), text(it, "value")]));
    const sources = list(container, "envFrom").map((it) => text(it, "configMapRef", "name"));
    const valueOf = (name: string): string =>
      variables.get(name) ??
        maps.filter((it) => inSameNamespace(it, workload) && sources.includes(text(it, "metadata", "name")))
          .map((it) => text(it, "data", name)).findLast(Boolean) ??
        "";
    const options = [valueOf("SE_OPTS"), ...list(container, "command"), ...list(container, "args")].map((
      it,
    ) => text(it));
    // Nodes often share the hub's variables, and ignore this one.
    return !/\bnode-[^/]*$/.test(text(container, "image")) &&
      (valueOf(VARIABLE).toLowerCase() === "true" || FLAG.test(options.join(" ")));
  }
  const hubs = objects.filter((object) =>
    ["Deployment", "StatefulSet"].includes(text(object, "kind")) &&
    list(at(object, "spec", "template"), "spec", "containers").some((it) => rejects(it, object))
  );
  return new Map(
    hubs.map((hub) => [hub, printable(`The ${text(hub, "kind")} ${text(hub, "metadata", "name")}`)]),
  );
}
