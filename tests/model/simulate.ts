// `deno task simulate`: what one suite would wait and cost in the model, under three set-ups.
import { ScalerError } from "../../src/base/errors.ts";
import { duration, integer, mustBe, parseNamed, type Parser } from "../../src/base/parsers.ts";
import { quoteInput, table } from "../../src/base/text.ts";
import { parseFlags, usage } from "../../src/cli/flags.ts";
import { AUTO, CHART, measure, NO_SPARES, tableOf } from "./setups.ts";

const SEEDS = 5;
/** The model steps through every second, so these keep a run short. */
const [MOST_THREADS, MOST_TESTS, LONGEST, MOST_HOURS] = [500, 1000, 3600, 12];

const FLAGS = {
  "threads": { value: "20", help: "Tests that run at the same time" },
  "tests": { value: "8", help: "Tests that each thread runs, one after another" },
  "length": { value: "20s-60s", help: "How long a test takes, or the shortest and the longest" },
  "pod-start": { value: "23s", help: "From a Job's creation until its Node is on the Grid" },
  "max": { value: "none", help: "The pool's maxReplicaCount" },
  "interval": { value: "5s", help: "Its pollingInterval. The chart's row keeps the chart's 20s" },
  "sidecar": { value: "0s", help: "How long a pod outlives its Node, as for a video upload" },
  "help": { short: "h", help: "Print this" },
};

const between = (least: number, most: number): Parser<number> => (text) => {
  if (integer(text) < least || integer(text) > most) throw mustBe(`from ${least} to ${most}`, text);
  return integer(text);
};

/** A bare number is seconds. */
const seconds = (least: number): Parser<number> => (text) => {
  const value = Math.round(duration(text.trim().replace(/^[\d.]+$/, "$&s")) / 1000);
  if (value < least || value > LONGEST) throw mustBe(`from ${least}s to ${LONGEST}s`, text);
  return value;
};

function range(text: string): [number, number] {
  const parts = text.split("-").map((part) => part.trim());
  // In 1-3m, both numbers are minutes.
  const [unit = ""] = /[a-z]+$/i.exec(parts.at(-1)!) ?? [];
  const [from, to = from!, ...more] = parts.map((part) => seconds(1)(part.replace(/^[\d.]+$/, `$&${unit}`)));
  if (from! > to || more.length > 0) throw mustBe("a time such as 30s, or a range such as 20s-60s", text);
  return [from!, to];
}

async function simulate(args: string[]): Promise<string[]> {
  const { flags, words } = parseFlags(args, FLAGS);
  if (flags.has("help")) {
    const rows = Object.entries(FLAGS).map((
      [name, flag],
    ) => [`  --${name} ${"value" in flag ? flag.value : ""}`]);
    const helps = Object.values(FLAGS).map(({ help }) => help);
    const head = "Predicts a suite's waits and Node time with a model. The values shown are the defaults.";
    return [head, "", ...table(rows).map((row, i) => `${row}  ${helps[i]}`)];
  }
  if (words.length > 0) throw usage(`unexpected ${quoteInput(words[0]!)}`);
  const read = <T>(name: Exclude<keyof typeof FLAGS, "help">, parse: Parser<T>): T =>
    parseNamed(`--${name}`, flags.get(name)?.at(-1), parse) ?? parse(FLAGS[name].value);

  const [threads, tests] = [read("threads", between(1, MOST_THREADS)), read("tests", between(1, MOST_TESTS))];
  const [length, start] = [read("length", range), read("pod-start", seconds(1))];
  const [interval, linger] = [read("interval", seconds(1)), read("sidecar", seconds(0))];
  const max = read("max", (text) => text.toLowerCase() === "none" ? Infinity : between(1, 100_000)(text));
  if (tests * (length[1] + start) > MOST_HOURS * 3600) {
    throw usage(`the suite may take more than the limit of ${MOST_HOURS} hours; give fewer --tests`);
  }

  // The last part of a pod's start is its Node's, for which the chart's strategy no longer counts it as pending.
  const registering = Math.min(15, Math.ceil(start * 0.65));
  const capabilities = { browserName: "chrome" };
  const load = {
    pools: [{ metadata: capabilities, pending: start - registering, registering, max, linger }],
    suites: [{ threads, tests, seconds: length, capabilities }],
  };
  return [
    `This is a model, and no measurement: ${threads * tests} tests, as the means of ${SEEDS} runs.`,
    "",
    ...tableOf({
      "the chart's defaults": await measure(load, CHART, SEEDS),
      "no spares": await measure(load, { ...NO_SPARES, interval }, SEEDS),
      "spareNodes: auto": await measure(load, { ...AUTO, interval }, SEEDS),
    }),
    "",
    "Node time runs from a pod's creation until it ends, or until five minutes after the last test.",
    "A test times out after waiting five minutes, and its thread then runs no more.",
  ];
}

try {
  console.log((await simulate(Deno.args)).join("\n"));
} catch (error) {
  if (!(error instanceof ScalerError)) throw error;
  console.error(`simulate: ${error.message}`);
  Deno.exit(2);
}
