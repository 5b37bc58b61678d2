// Reads a scaler's status, of unknown shape. Only known fields pass, and all text is made printable.
import * as v from "valibot";
import { printable } from "../../base/text.ts";
import { FINDING_TYPES, type FindingType } from "../../diagnosis/types.ts";

const words = v.pipe(v.string(), v.transform((text) => printable(text, 2000)));
const count = v.exactOptional(v.number());

const FINDING = v.object({
  type: v.picklist(Object.keys(FINDING_TYPES) as FindingType[]),
  effect: v.picklist(["blocks", "wastes"]),
  count: v.number(),
  subject: words,
  problem: words,
  fix: words,
  docs: v.exactOptional(words),
  triggers: v.array(words),
  browser: v.exactOptional(words),
  stray: v.exactOptional(v.literal(true)),
  differences: v.exactOptional(
    v.array(v.object({ field: words, theirs: v.nullable(words), pool: v.nullable(words) })),
  ),
});

const TRIGGER = v.pipe(
  v.object({
    namespace: words,
    resource: words,
    metricName: words,
    polling: v.boolean(),
    nodes: v.optional(v.object({ busy: v.number(), idle: v.number(), draining: v.number() })),
    name: words,
    claimed: count,
    placed: count,
    newNodes: count,
    ongoing: count,
    spare: count,
    metric: count,
    kedaMetric: count,
    active: v.exactOptional(v.boolean()),
    error: v.exactOptional(words),
  }),
  v.transform(({ namespace, resource, metricName, polling, nodes, ...row }) => (
    { namespace, resource, metricName, polling, nodes, row }
  )),
);

export const STATUS = v.object({
  grids: v.array(v.object({
    grid: v.pipe(words, v.transform((name) => `Grid ${name}`)),
    nodes: count,
    queued: count,
    warmingUp: v.boolean(),
    error: v.exactOptional(words),
    triggers: v.array(TRIGGER),
    findings: v.array(FINDING),
  })),
  badTriggers: v.array(TRIGGER),
  findings: v.array(FINDING),
});

export type ScalerStatus = v.InferOutput<typeof STATUS>;
