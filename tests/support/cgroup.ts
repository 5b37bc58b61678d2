import { run } from "./process.ts";

/** The Helm chart's limits, as the file that sets each and its value. */
const LIMITS = { memory: ["memory.limit_in_bytes", 128 * 2 ** 20], cpu: ["cpu.cfs_quota_us", 20_000] };

/**
 * Cgroups (v1) inside this process's own, with the chart's limit on each of these: "memory" and "cpu". A command that
 * starts with `enter` runs in them. Where the machine allows none, `limited` is false.
 */
export async function podLimits(...controllers) {
  const paths = [];
  for (const controller of controllers) {
    const script =
      `own=$(sed -nE "s/^[0-9]+:([^:]*,)?$0(,[^:]*)?://p" /proc/self/cgroup) && dir=/sys/fs/cgroup/$0$own/pod-$$ &&
      test -f "\${dir%/*}/$1" && mkdir "$dir" && echo "$2" > "$dir/$1" && printf %s "$dir"`;
    const { stdout } = await run(["sh", "-c", script, controller, ...LIMITS[controller].map(String)]);
    if (stdout) paths.push(stdout);
  }
  return {
    limited: paths.length === controllers.length,
    enter: paths.flatMap((path) => ["sh", "-c", 'echo $$ > "$0"/cgroup.procs && exec "$@"', path]),
    [Symbol.asyncDispose]: () => paths.length > 0 && run(["rmdir", ...paths]),
  };
}
