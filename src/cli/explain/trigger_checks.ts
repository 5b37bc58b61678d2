// Faults that show in a trigger itself, or beside its pool's live Nodes.
import { distance } from "fastest-levenshtein";
import { subtractsRunningJobs } from "../../counting/pool.ts";
import { TRIGGER_KEYS } from "../../keda/trigger.ts";
import { TRUE } from "../../base/parsers.ts";
import { printable } from "../../base/text.ts";
import { ACCESS_KEYS, type Trigger } from "./trigger.ts";

export interface Fault {
  readonly problem: string;
  readonly fix: string;
}

const KNOWN_KEYS = [
  ...TRIGGER_KEYS,
  ...TRIGGER_KEYS.map((key) => `${key}FromEnv`),
  "scalerAddress",
  "enableTLS",
];

export function* strategyFaults({ resource, pool }: Trigger): Generator<Fault> {
  if (!resource) return;
  const { kind, strategy } = resource;
  const user = kind === "ScaledJob" ? `the strategy ${printable(strategy)}` : "a ScaledObject";
  if (strategy === "eager") {
    yield {
      problem: "the strategy eager makes Jobs for the same requests again at every poll",
      fix: 'leave out scalingStrategy, and set includeOngoingSessions: "true"',
    };
  }
  if (pool.includeOngoingSessions === subtractsRunningJobs(strategy)) return;
  yield pool.includeOngoingSessions
    ? {
      problem: `includeOngoingSessions is true, so ${user} makes Jobs for running sessions without end`,
      fix: 'set includeOngoingSessions: "false", or leave out scalingStrategy',
    }
    : {
      problem: `includeOngoingSessions is false, so ${user} ${
        kind === "ScaledJob"
          ? "makes too few Jobs while others run"
          : "scales away Nodes that are running tests"
      }`,
      fix: 'set includeOngoingSessions: "true"',
    };
}

export function* spellingFaults({ metadata }: Trigger): Generator<Fault> {
  for (const key of Object.keys(metadata).filter((key) => !KNOWN_KEYS.includes(key))) {
    const typed = key.toLowerCase().replace(/[^a-z]/g, "");
    const meant = KNOWN_KEYS.find((known) =>
      distance(typed, known.toLowerCase()) <= (known.length > 4 ? 2 : 1)
    ) ??
      KNOWN_KEYS.find((known) => typed.length >= 7 && known.toLowerCase().includes(typed));
    if (meant) yield { problem: `the key "${printable(key)}" is ignored`, fix: `rename it to ${meant}` };
  }
}

export function* authenticationFaults({ authentication, metadata }: Trigger): Generator<Fault> {
  if (!authentication) return;
  const left = authentication.parameters?.filter((parameter) => ACCESS_KEYS.includes(parameter));
  // One that is not in the input is taken for KEDA's TLS to the scaler only if the trigger turns that on.
  if (left ? left.length === 0 : TRUE.test(metadata.enableTLS?.trim() ?? "")) return;
  const what = left ? `the ${left.join(", ")}` : "any url or credentials";
  yield {
    problem:
      `KEDA will not forward ${what} in the authenticationRef "${authentication.name}" to an external scaler`,
    fix:
      "set SE_GRID_URL, SE_USERNAME and SE_PASSWORD on the scaler, or use FromEnv keys; keep only TLS there",
  };
}

export function* unknownValues({ unknown, metadata }: Trigger): Generator<Fault> {
  for (const key of unknown) {
    yield {
      problem:
        `${key} is unknown: it comes from the variable ${printable(metadata[`${key}FromEnv`]!)} in the ` +
        "cluster, so this trigger, and the requests and Nodes of its browser, were not checked",
      fix: `write ${key} itself in the manifest that you give to explain`,
    };
  }
}
