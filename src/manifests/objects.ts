// Looks into Kubernetes objects of unknown shape. What is missing, or of another type, reads as empty.
import { isObject } from "../counting/match/values.ts";

export function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => isObject(parent) ? parent[key] : undefined, value);
}

export function text(value: unknown, ...path: string[]): string {
  const found = at(value, ...path);
  return typeof found === "string" ? found.trim() : "";
}

export function list(value: unknown, ...path: string[]): unknown[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function mapping(value: unknown, ...path: string[]): Record<string, unknown> {
  const found = at(value, ...path);
  return isObject(found) ? found : {};
}

/** A name that Kubernetes would accept. Names go into commands that people paste into a shell. */
export function dnsName(value: unknown, ...path: string[]): string {
  return /^[a-z\d][a-z\d.-]{0,252}$/.exec(text(value, ...path))?.[0] ?? "";
}

/** The one of the choices that was typed, in any case. */
export function choice<Choice extends string>(choices: readonly Choice[], typed: string): Choice | undefined {
  return choices.find((each) => each.toLowerCase() === typed.toLowerCase());
}

/** An object that names no namespace may be applied to any. */
export function inSameNamespace(a: unknown, b: unknown): boolean {
  const [one, other] = [a, b].map((object) => text(object, "metadata", "namespace"));
  return !one || !other || one === other;
}

export function conditionOf(object: unknown, type: string): unknown {
  return list(object, "status", "conditions").find((condition) => text(condition, "type") === type);
}

/** Kubernetes' own `reason` and `message`, as in a condition. */
export function quoteOf(value: unknown): string {
  return [text(value, "reason"), text(value, "message")].filter(Boolean).join(": ");
}

const SUFFIXES = new Map([
  ["", 1],
  ["m", 0.001],
  ...[..."kMGTP"].map((letter, i) => [letter, 1000 ** (i + 1)] as const),
  ...[..."KMGTP"].map((letter, i) => [`${letter}i`, 1024 ** (i + 1)] as const),
]);

/** The number that a quantity such as `500m` or `2Gi` stands for, or NaN. */
export function quantity(typed: string): number {
  const [, amount, suffix = ""] = /^([\d.]+(?:e\d+)?)([a-z]*)$/i.exec(typed) ?? [];
  return Number(amount) * (SUFFIXES.get(suffix) ?? NaN);
}
