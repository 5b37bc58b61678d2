// Times whole polls through gRPC, beside any other external scaler. docs/performance.md has the method.
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";
import { table } from "../../src/base/text.ts";
import { podLimits } from "../support/cgroup.ts";
import { launch } from "../support/scaler.ts";
import { RealGrid } from "../support/selenium.ts";
import { bareQuery, startContender, startGrid } from "./measure.ts";
import { measureRestarts } from "./restarts.ts";
import { REAL, ROWS, triggersOf } from "./rows.ts";
import { compareWaiting } from "./waiting.ts";
import { poolOf, poolsIn, request, shareOf, times } from "./workloads.ts";

const { values: options } = parseArgs({
  options: {
    "against": { type: "string" },
    "before": { type: "string" },
    "only": { type: "string", default: "" },
    "scale": { type: "string", default: "1" },
    "seconds": { type: "string", default: "20" },
    "flag": { type: "string", multiple: true, default: [] },
  },
});

/** Milliseconds between rounds. KEDA leaves a second at the least, and by then the last snapshot has expired. */
const PAUSE = 1100;
/** Milliseconds of polls without a pause, before the timed ones. */
const UNTIMED = 2000;
/** A real Grid's own time varies widely, so its rows run this many times as long. */
const LONGER_IF_REAL = 3;

const show = (number) =>
  Number.isFinite(number) ? `${number >= 100 ? Math.round(number) : Number(number.toPrecision(3))}` : "-";
const wanted = (name) => new RegExp(options.only, "i").test(name);

/** This scaler, and those that a row compares it with. */
function scalersFor({ alone, limits }) {
  const { against, before, flag } = options;
  const build = (name, program) => ({ name, counting: "fleet", command: [...launch(program), ...flag] });
  const other = /^[\w.:[\]-]+:\d+$/.test(against)
    ? { address: against }
    : { command: ["sh", "-c", `exec ${against}`] };
  return [
    build("this", "dist/selenium-grid-scaler.js"),
    // Two scalers in one cgroup would share its limits.
    ...before && !limits ? [build("before", before)] : [],
    ...against && !alone ? [{ name: "other", counting: "keda", ...other }] : [],
  ];
}

/** Starts a hub with one full Node for each pool, and gives its port. */
async function startRealGrid(stack, workload) {
  const { sessions, queued } = workload;
  const real = stack.use(new RealGrid({ optimise: true }));
  await real.hub();
  await Promise.all(times(poolsIn(workload), (i) => {
    const maxSessions = shareOf(sessions, i, workload);
    return real.node(real.relay([maxSessions, poolOf(i, workload)]), { maxSessions });
  }));
  await Promise.all(times(sessions, (i) => real.session(request(i, workload))));
  times(queued, (i) => real.session(request(i, workload)));
  await real.queued(queued);
  // Until Java has compiled its hot paths, the Grid gets faster with each query.
  for (const end = Date.now() + 15_000; Date.now() < end;) await real.state();
  return Number(new URL(real.url).port);
}

/** Each scaler gets a new process. They take turns at each round, so that a drift of the machine hits all. */
async function measure(name, row, realPort) {
  await using stack = new AsyncDisposableStack();
  const pod = stack.use(await podLimits(...row.limits ?? []));
  if (!pod.limited) return console.log(`\n${name}: not run, because this machine allows no cgroup`);
  const grid = stack.use(await startGrid(row.sessions ? { relayTo: realPort } : row));
  const triggers = triggersOf(row, grid.url);
  const contenders = [];
  for (const scaler of scalersFor(row)) {
    const contender = stack.use(await startContender({ ...scaler, pages: row.pages }, grid, pod.enter));
    for (const end = Date.now() + UNTIMED; Date.now() < end;) await contender.round(triggers);
    contenders.push(contender);
  }
  if (row.sessions) contenders.push(stack.use(bareQuery(grid)));
  await delay(PAUSE);
  const seconds = options.seconds * (row.sessions ? LONGER_IF_REAL : 1);
  for (let i = 0, end = Date.now() + seconds * 1000; Date.now() < end; i++) {
    for (const contender of contenders) {
      await contender.timedRound(row.atOnce ? triggers : [triggers[i % triggers.length]]);
      await delay(PAUSE / contenders.length);
    }
  }
  report(name, Object.fromEntries(contenders.map((contender) => [contender.name, contender.figures()])));
}

function report(name, all) {
  const { this: ours, before, other, query } = all;
  if (ours.wrong || ours.failed || !ours.median) Deno.exitCode = 1;
  const ratios = [
    other?.failed === 0 && `${show(other.median / ours.median)} times as fast as the other`,
    before && `${show(ours.CPU / before.CPU)} times the CPU of before`,
    query && `${show(ours.median / query.median)} times as long as the bare query`,
  ];
  console.log(`\n${[name, ...ratios].filter(Boolean).join("; ")}`);
  const columns = Object.keys(ours).filter((column) => ours[column] !== undefined);
  const rows = Object.entries(all).map((
    [who, figures],
  ) => [who, ...columns.map((key) => show(figures[key]))]);
  console.log(table([["", ...columns], ...rows]).join("\n"));
}

async function measureRows() {
  await using stack = new AsyncDisposableStack();
  let realPort;
  for (const [name, { nodes, queued, ...row }] of Object.entries(ROWS).filter(([name]) => wanted(name))) {
    const sized = { nodes: nodes * options.scale, queued: queued * options.scale, ...row };
    if (row.sessions) realPort ??= await startRealGrid(stack, { ...REAL, queued: sized.queued });
    await measure(name, sized, realPort);
  }
}

console.log(
  "Times are milliseconds. CPU, queries and kB are for one round. No median means no answer in 20 s.",
);
await measureRows();
await compareWaiting(wanted);
if (Deno.env.get("KEDA_OPERATOR") && wanted("restarts")) await measureRestarts();
if (Deno.exitCode) console.error("\nSome polls of this scaler failed or were wrong.");
Deno.exit();
