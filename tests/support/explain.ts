import { dump } from "js-yaml";
import { CHROME } from "./grid.ts";
import { tempDir } from "./process.ts";
import { cli } from "./scaler.ts";

export const external = (metadata, more) => ({
  type: "external",
  metadata: { scalerAddress: "scaler:8080", ...metadata },
  ...more,
});
export const scaledJob = (name, metadata, { strategy, kind = "ScaledJob", ...more } = {}) => ({
  kind,
  metadata: { name },
  spec: { ...strategy && { scalingStrategy: { strategy } }, triggers: [external(metadata, more)] },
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
