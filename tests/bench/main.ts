// Times whole polls through gRPC, beside any other external scaler. docs/performance.md has the method.
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";
import { table } from "../../src/base/text.ts";
import { podLimits } from "../support/cgroup.ts";
import { launch } from "../support/scaler.ts";
import { RealGrid } from "../support/selenium.ts";
import { Run, SMALL, startContender, startGrid, unseen } from "./measure.ts";
import { compareWaiting } from "./waiting.ts";
import { compareWaitingForReal } from "./waiting_real.ts";
import { expected, POOL, poolOf, request } from "./workloads.ts";

const { values: options } = parseArgs({
  options: {
    "against": { type: "string" },
    "only": { type: "string", default: "" },
    "scale": { type: "string", default: "1" },
    "seconds": { type: "string", default: "6" },
    "flag": { type: "string", multiple: true, default: [] },
  },
});

const scalers = [{
  name: "this",
  command: [...launch("dist/selenium-grid-scaler.js"), ...options.flag],
  counting: "fleet",
}];
if (/^[\w.:[\]-]+:\d+$/.test(options.against ?? "")) {
  scalers.push({ name: "other", counting: "keda", address: options.against });
} else if (options.against) {
  scalers.push({ name: "other", counting: "keda", command: ["sh", "-c", `exec ${options.against}`] });
}

const INSTANT = {
  "10 Nodes, 10 queued": SMALL,
  "100 Nodes, 500 queued": { nodes: 100, queued: 500 },
  "1,000 Nodes, 5,000 queued": { nodes: 1000, queued: 5000 },
  "3,000 Nodes, 30,000 queued": { nodes: 3000, queued: 30_000, heavy: true },
  "1,000 Nodes, 10,000 unlike in a key that Nodes have": {
    nodes: 1000,
    queued: 10_000,
    bulk: "deciding",
    heavy: true,
  },
  "60 requests with a 1 MB extension": { nodes: 0, queued: 60, bulk: "extension", heavy: true },
  "the same extensions over HTTPS": { nodes: 0, queued: 60, bulk: "extension", secure: true, heavy: true },
  "a 40 MB profile": { nodes: 0, queued: 10, bulk: "profile", heavy: true },
};

const REAL = [
  { sessions: 10, queued: 10, triggers: [1] },
  { sessions: 100, queued: 500, triggers: [1, 138] },
];

const show = (number) =>
  Number.isFinite(number) ? `${number >= 100 ? Math.round(number) : Number(number.toPrecision(3))}` : "-";
const wanted = (name) => new RegExp(options.only, "i").test(name);
let faults = 0;

/** Measures each scaler in a new process, in alternating blocks, so that a drift of the machine hits both. */
async function compare(
  name,
  grid,
  next,
  { heavy, blocks = 4, settle, only = scalers, seconds = options.seconds, ...rest },
) {
  const milliseconds = seconds * 1000;
  await using stack = new AsyncDisposableStack();
  const runs = [];
  for (const scaler of only) {
    runs.push(new Run(stack.use(await startContender(scaler, rest)), grid, next, rest));
  }
  for (let block = 0; block < blocks; block++) {
    for (const run of runs) {
      await settle?.();
      if (block === 0) await run.warmUp(milliseconds / 2);
      await run.measure(milliseconds / blocks);
    }
  }
  if (heavy) { for (const run of runs) await run.probe(milliseconds); }

  const [ours, theirs] = runs.map((run) => run.figures());
  faults += runs[0].faults;
  const ratios = runs[1]?.isSound
    ? `: ${show(theirs.median / ours.median)} times as fast, ${show(theirs.cold / ours.cold)} cold`
    : "";
  console.log(`\n${name}${ratios}`);
  const rows = runs.map((run) => [run.contender.name, ...Object.values(run.figures()).map(show)]);
  console.log(table([["", ...Object.keys(ours)], ...rows]).join("\n"));
}

/** A scaler that gave up on its queries leaves the Grid working on them. Waits until that has passed. */
async function quiet(real) {
  for (let quick = 0; quick < 3;) {
    const began = performance.now();
    await real.state();
    quick = performance.now() - began < 300 ? quick + 1 : 0;
  }
}

async function onRealGrid({ sessions, queued, triggers }) {
  const names = new Map(
    triggers.map((count) => [`real Grid, ${sessions} sessions, ${queued} queued, ${count} at once`, count]),
  );
  if (!names.keys().some(wanted)) return;
  await using real = new RealGrid({ optimise: true });
  await real.hub();
  await real.node(real.relay([sessions, POOL]), { maxSessions: sessions });
  await Promise.all(Array.from({ length: sessions }, (_, i) => real.session(request(i))));
  for (let i = 0; i < queued; i++) real.session(request(sessions + i));
  await real.queued(queued);
  // Until Java has compiled its hot paths, the Grid gets faster with each query.
  for (const end = Date.now() + 15_000; Date.now() < end;) await real.state();
  await using grid = await startGrid({ relayTo: Number(new URL(real.url).port) });
  for (const [name, count] of names.entries().filter(([name]) => wanted(name))) {
    const next = () => {
      const url = `${grid.url}?poll=${crypto.randomUUID()}`;
      return Array.from(
        { length: count },
        (
          _,
          i,
        ) => [
          { ...POOL, url, nodeMaxSessions: "1", browserVersion: `${131 + i}.0` },
          i === 0 ? { keda: sessions + queued, fleet: 1 + queued } : { keda: 0, fleet: 0 },
        ],
      );
    };
    // 138 triggers can leave the Grid with minutes of queries, so each scaler has a single turn.
    await compare(name, grid, next, { settle: () => quiet(real), ...count > 1 && { blocks: 1 } });
  }
}

/** Rounds of a whole fleet on one URL, each just after the last one's snapshot has expired. */
async function ofFleet(name, workload, ...limits) {
  if (!wanted(name)) return;
  await using pod = await podLimits(...limits);
  if (!pod.limited) return console.log(`\n${name}: not run, because this machine allows no cgroup`);
  await using grid = await startGrid(workload);
  const { pools, spareNodes } = workload;
  const triggers = Array.from(
    { length: pools },
    (
      _,
      i,
    ) => [{ ...poolOf(i, pools), url: grid.url, ...spareNodes && { spareNodes } }, expected(workload, i)],
  );
  const setUp = { only: scalers.slice(0, 1), env: { WARM_UP: "0" }, enter: pod.enter, skipFirst: true };
  await compare(name, grid, () => delay(1100, triggers), {
    ...setUp,
    blocks: 1,
    seconds: options.seconds * 4,
  });
}

console.log(
  "Times are milliseconds. Queries, kB and CPU are for one round. No median means no answer in 20 s.",
);
for (
  const [name, { nodes, queued, heavy, ...rest }] of Object.entries(INSTANT).filter(([name]) => wanted(name))
) {
  const workload = { nodes: nodes * options.scale, queued: queued * options.scale, ...rest };
  await using grid = await startGrid(workload);
  await compare(
    options.scale === "1" ? name : `${options.scale} × ${name}`,
    grid,
    () => unseen(grid, workload),
    { heavy },
  );
}
if (options.scale === "1") {
  const fleet = { nodes: 1000, queued: 5000, pools: 138 };
  await ofFleet("a fleet of 138, 1,000 Nodes, 5,000 queued", fleet);
  await ofFleet("the same fleet on a fifth of a core", fleet, "cpu", "memory");
  await ofFleet("the same fleet with spareNodes: auto", { ...fleet, spareNodes: "auto" });
  await ofFleet("a fleet of 1,000", { ...fleet, pools: 1000 });
  for (const work of REAL) await onRealGrid(work);
  await compareWaiting(wanted);
  if (Deno.env.get("KEDA_OPERATOR") && wanted("real operator")) await compareWaitingForReal();
}
if (faults > 0) console.error(`\n${faults} polls of this scaler failed or were wrong.`);
Deno.exit(faults > 0 ? 1 : 0);
