// Keys and credentials in a manifest that do not reach the scaler, or that it does not read.
import { printable } from "../../base/text.ts";
import { editing } from "../edits.ts";
import type { Fault } from "../symptom.ts";
import type { Manifest } from "./facts.ts";

export function* keyFaults({ strayKeys = [], lostCredentials, unknown = [] }: Manifest): Generator<Fault> {
  for (const { key: typed, meant } of strayKeys) {
    const key = printable(typed);
    const evidence = { is: "stray-key", key, meant } as const;
    // A misspelt key's value may be wrong too, so renaming it is left to its owner, and is no edit.
    yield meant
      ? { type: "misspelt-key", evidence, remedies: [{ is: "rename-key", meant }] }
      : { type: "ignored-key", evidence, remedies: [editing({ in: "metadata", key })] };
  }
  if (lostCredentials) {
    const evidence = { is: "lost-credentials", ...lostCredentials } as const;
    yield { type: "authentication-ref", evidence, remedies: [{ is: "scaler-credentials" }] };
  }
  for (const { key, variable } of unknown) {
    const evidence = { is: "variable", key, variable: printable(variable) } as const;
    yield { type: "unknown-value", evidence, remedies: [{ is: "write-value" }] };
  }
}
