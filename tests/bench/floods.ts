// Floods each port of the built scaler, on loopback, while KEDA's polls, probes and scrapes go on beside.
// Prints the peak memory for each flood, and fails if one passes the limit or a poll, probe or scrape fails.
// Usage: floods.ts [--tls] [--seconds=N] [--from=127.0.0.N] [PART OF A NAME...]
import { once } from "node:events";
import net from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import tls from "node:tls";
import { parseArgs } from "node:util";
import { BUNDLE } from "../../scripts/deno.ts";
import { certificate, clientSecurity } from "../support/certificates.ts";
import { podLimits } from "../support/cgroup.ts";
import { fakeGrid, queueOf } from "../support/grid.ts";
import { start, tempDir, usageOf } from "../support/process.ts";
import { connect, launch, runScaler } from "../support/scaler.ts";
import { floodsOf } from "./flood_kinds.ts";

const LIMIT_MIB = 120;
const TRIGGERS = 1000;
/** Milliseconds before a connection that was closed is made again. */
const PAUSE = 100;

const { values: options, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: {
    tls: { type: "boolean" },
    seconds: { type: "string", default: "6" },
    from: { type: "string" },
    send: { type: "string" },
  },
});

/** Runs in a process of its own, so that it does not delay the calls that are timed. */
function flood({ name, slow, quick, ports, ca, from }) {
  const { port, connections, send, deaf, stay } = floodsOf(slow, quick)[name]();
  const address = { host: "127.0.0.1", port: ports[port], localAddress: from };
  async function keepSending() {
    const socket = ca && port === "grpc"
      ? tls.connect({ ...address, ca, ALPNProtocols: ["h2"] })
      : net.connect(address);
    const closed = new Promise((resolve) => socket.on("error", () => {}).on("close", resolve));
    closed.then(() => setTimeout(keepSending, PAUSE));
    if (!deaf) socket.resume();
    if (stay) setTimeout(() => socket.destroy(), stay);
    for (const bytes of send()) {
      if (socket.destroyed) return;
      if (socket.write(bytes)) continue;
      await Promise.race([once(socket, "drain").catch(() => {}), closed]);
      await delay(0);
    }
  }
  for (let i = 0; i < connections; i++) keepSending();
}

/** Repeats `attempt` until `end`, and gives its slowest time in milliseconds, or its first failure. */
async function slowest(end, attempt) {
  let worst = 0;
  do {
    const began = performance.now();
    try {
      await Promise.race([attempt(), delay(30_000).then(() => Promise.reject(new Error("no answer")))]);
    } catch (error) {
      return error;
    }
    worst = Math.max(worst, performance.now() - began);
    await delay(300);
  } while (performance.now() < end);
  return worst;
}

async function measure(name, cgroup, pair) {
  using dir = tempDir();
  using quick = await fakeGrid(queueOf(3));
  using slow = await fakeGrid((response) => setTimeout(() => response.end(queueOf(3)), 2500));
  const security = pair && clientSecurity(pair);
  const env = {
    DENO_USE_CGROUPS: "1",
    SE_GRID_URL: quick.url,
    HTTP_ADDRESS: "127.0.0.1:0",
    SE_GRID_SNAPSHOT_MAX_AGE: "1s",
    ...pair && { TLS_CERT_FILE: dir.write("cert", pair.cert), TLS_KEY_FILE: dir.write("key", pair.key) },
  };
  await using scaler = await runScaler(env, { command: [...cgroup.enter, ...launch(BUNDLE)], security });
  const trigger = { ...quick.chrome, passedThrough: "x".repeat(2000) };
  const round = () =>
    Promise.all(
      Array.from({ length: TRIGGERS }, (_, i) =>
        scaler.poll({ ...trigger, browserVersion: `${i}.0` }, `pool-${i}`)),
    );
  await round();

  const [grpc, http] = [scaler.address, scaler.listening.httpAddress].map((each) =>
    Number(each.split(":")[1])
  );
  const order = {
    name,
    slow: slow.chrome,
    quick: { ...quick.chrome, url: `${quick.url}?flood` },
    ports: { grpc, http },
    ca: pair?.cert,
    from: options.from,
  };
  const flags = ["--quiet", "--allow-env", "--allow-net=127.0.0.0/8", "--allow-read", "--allow-sys"];
  await using flooder = start([
    Deno.execPath(),
    "run",
    ...flags,
    import.meta.filename,
    "--send",
    JSON.stringify(order),
  ]);
  await flooder.ready("the flood", () => flooder.output.includes("flooding"));
  const end = performance.now() + options.seconds * 1000;
  const read = async (path) => {
    const response = await scaler.get(path);
    if (!(await response.text(), response.ok)) throw new Error(`${path} gave ${response.status}`);
  };
  const times = await Promise.all([
    slowest(end, round),
    slowest(end, async () => {
      using kubelet = connect(scaler.address, security);
      await kubelet.health();
      await read("/healthz");
    }),
    slowest(end, () => read("/metrics")),
  ]);
  // A flood of scrapes looks just like Prometheus, which may then be turned away with it.
  const required = floodsOf({}, {})[name]().port === "http" ? times.slice(0, -1) : times;
  const failures = required.filter((time) => time instanceof Error).map(({ message }) => message);
  if (flooder.status?.success === false) failures.push(`the flood broke: ${flooder.output}`);
  // A scaler that has just ended fails the calls before its status is known.
  await delay(200);
  if (scaler.status) return { peak: NaN, times, failures: [`the scaler ended (${scaler.status.signal})`] };
  const peak = usageOf(scaler.pid).peakMiB;
  if (peak > LIMIT_MIB) failures.push(`above ${LIMIT_MIB} MiB`);
  failures.push(...scaler.logs("uncaught error").slice(0, 1).map(({ error }) => error));
  return { peak, times, failures };
}

async function measureAll() {
  await using cgroup = await podLimits("memory");
  const pair = options.tls && await certificate("scaler");
  const names = Object.keys(floodsOf({}, {})).filter((name) =>
    wanted.length === 0 || wanted.some((part) => name.includes(part))
  );
  const line = (name, cells, note) =>
    console.log(name.padEnd(26) + cells.map((cell) => cell.padStart(11)).join(""), note);
  console.log(cgroup.limited ? "In a cgroup of 128 MiB." : "With no cgroup: this machine allows none.");
  line("Flood", ["Peak MiB", "Round ms", "Probes ms", "Scrape ms"], "");
  let failed = names.length === 0;
  for (const name of names) {
    const { peak, times, failures } = await measure(name, cgroup, pair);
    line(name, [peak, ...times].map((value) => value.toFixed?.(0) ?? "failed"), failures.join("; "));
    failed ||= failures.length > 0;
  }
  return failed ? 1 : 0;
}

if (options.send) {
  flood(JSON.parse(options.send));
  console.log("flooding");
  // It ends by itself if whoever started it has gone.
  setTimeout(Deno.exit, 300_000);
} else Deno.exit(await measureAll());
