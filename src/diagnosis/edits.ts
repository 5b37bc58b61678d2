/** One change to a trigger or its resource. Without a `value`, the key is removed. */
export interface Edit {
  /** The trigger's `metadata`, the trigger itself, or its resource's `spec` or `annotations`. */
  readonly in: "metadata" | "trigger" | "spec" | "annotations";
  /** Printable. In `spec`, dots part the levels. */
  readonly key: string;
  readonly value?: string | number;
  /** The triggers to change, where they are not the finding's own. */
  readonly of?: string[];
}

export const COUNT_AS_FLEET: Edit = { in: "metadata", key: "counting", value: "fleet" };
export const NO_THRESHOLD: Edit = { in: "metadata", key: "activationThreshold" };

/** The remedy that makes these changes. */
export function editing(...edits: Edit[]): { is: "edit"; edits: Edit[] } {
  return { is: "edit", edits };
}
