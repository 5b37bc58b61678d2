// Triggers that get no number at all: they are bad, counting fails, or they do not call.
import type { ScalerError } from "../../base/errors.ts";
import type { Symptom } from "../symptom.ts";

/** @param message Printable, as KEDA gets it. */
export function badTrigger(name: string, message: string): Symptom {
  return {
    type: "bad-trigger",
    triggers: [name],
    evidence: { is: "error", message },
    remedies: [{ is: "as-message" }],
  };
}

export function failedPoll(triggers: string[], { reason, message }: ScalerError): Symptom {
  const type = reason === "overload" || reason === "internal" ? "scaler-failing" : "grid-failing";
  return { type, triggers, evidence: { is: "error", message }, remedies: [{ is: "read-logs" }] };
}

/** @param waiting The requests that were waiting for it when the Grid was last read. */
export function stoppedPolling(
  { name, silence }: { name: string; silence: number },
  waiting: number,
): Symptom {
  const evidence = { is: "silent", time: silence, waiting } as const;
  return {
    type: "not-polling",
    triggers: [name],
    evidence,
    remedies: [{ is: "check-resource" }],
    mustLast: 0,
  };
}
