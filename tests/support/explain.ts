import { dump } from "js-yaml";
import { CHROME } from "./grid.ts";
import { tempDir } from "./process.ts";
import { cli } from "./scaler.ts";

export const external = (metadata, more) => ({
  type: "external",
  metadata: { scalerAddress: "scaler:8080", ...metadata },
  ...more,
});
export const scaledJob = (name, metadata, { strategy, kind = "ScaledJob", spec, about, ...more } = {}) => ({
  kind,
  metadata: { name, ...about },
  spec: { ...strategy && { scalingStrategy: { strategy } }, triggers: [external(metadata, more)], ...spec },
});
export const yaml = (objects) => objects.map((object) => dump(object)).join("---\n");

/** Explains these manifests against a saved response. */
export async function explain(manifests, response, args = ["--json"]) {
  using dir = tempDir();
  const input = typeof manifests === "string" ? manifests : yaml(manifests);
  const result = await cli(["explain", "-f", "-", "--snapshot", dir.write("a,b.json", response), ...args], {
    input,
  });
  return { ...result, ...args.includes("--json") && result.code < 2 && JSON.parse(result.stdout).grids[0] };
}

export const linux = (browserVersion) => ({ ...CHROME, browserVersion, platformName: "linux" });

/** Nodes that bear the names of a workload's pods: a Job's, unless `replicas` is set. */
export const podsOf = (workload, count, stereotype, { replicas, ...node } = {}) =>
  Array.from({ length: count }, (_, i) => {
    const suffix = [...`${i}`.padStart(5, "0")].map((digit) => "bcdfghjklm"[digit]).join("");
    const name = `${workload}-${replicas ? "6f7d9c8b5d" : "k8vl9"}-${suffix}`;
    return { stereotype: { ...stereotype, "se:containerName": name }, ...node };
  });

/** Each finding's type, count and triggers. */
export const summary = (findings) =>
  findings.map(({ type, count, triggers }) => `${type} ${count} ${triggers}`);
