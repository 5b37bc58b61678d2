// Asks the scaler about the cluster, in the ways that the manual gives.
import { start } from "../support/process.ts";
import { cli } from "../support/scaler.ts";
import { HUB } from "./browser_tests.ts";
import { kubectl } from "./kubernetes.ts";

/** The running scaler's pages, through `kubectl port-forward`. */
export async function scalerPages() {
  const forward = start(["kubectl", "port-forward", "deployment/selenium-grid-scaler", ":9090"]);
  const [address] = await forward.ready("a port", () => forward.output.match(/127\.0\.0\.1:\d+/));
  return Object.assign(forward, { get: async (path) => (await fetch(`http://${address}${path}`)).text() });
}

/** The findings of `explain` on the namespace. */
export async function explain() {
  const input = await kubectl(
    "get",
    "scaledjobs,scaledobjects,deployments,jobs,pods,resourcequotas,limitranges",
    "-o",
    "yaml",
  );
  const args = ["explain", "-f", "-", "--url", `${HUB}/graphql`, "--grid-http-timeout=30s", "--json"];
  const { code, stdout, stderr } = await cli(args, { input });
  if (code > 1) throw new Error(`explain failed: ${stderr}`);
  return JSON.parse(stdout).grids[0].findings;
}
