// What a kubelet and docker-selenium's images make of a pod, for tests that have no cluster to run it in.
import { run } from "./process.ts";

/** The variables that a container has as plain values. */
export const variablesOf = ({ env = [] }) =>
  Object.fromEntries(env.map(({ name, value = "" }) => [name, value]));

/** Runs a probe or a hook of the container against its Node, and tells whether it passed. */
export async function passes({ exec }, container, node) {
  const env = { ...variablesOf(container), SE_NODE_PORT: `${node.port}` };
  return (await run(exec.command, { env })).code === 0;
}

/** The stereotype that docker-selenium's image registers in this pod. */
export function stereotypeOf({ metadata, spec: { containers: [container] } }) {
  const env = variablesOf(container);
  return {
    browserName: container.image.match(/node-(\w+)/)[1],
    browserVersion: env.SE_NODE_BROWSER_VERSION ?? "140.0",
    platformName: env.SE_NODE_PLATFORM_NAME ?? "linux",
    "se:containerName": metadata.name,
    ...JSON.parse(env.SE_NODE_STEREOTYPE_EXTRA || "{}"),
  };
}
