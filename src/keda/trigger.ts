import type { Pool } from "../counting/pool.ts";
import { isObject, isShallow } from "../counting/values.ts";
import { ScalerError } from "../base/errors.ts";
import { type GridRequest, parseAuthType, parseToken } from "../grid/target.ts";
import { parseUrl } from "../grid/url.ts";
import { LIMITS } from "../base/limits.ts";
import { atMost, boolean, integer, mustBe, oneOf, parseNamed, type Parser } from "../base/parsers.ts";
import type { Metadata } from "./protocol.ts";

const name = atMost(LIMITS.name, String);

/** The keys that say which Grid to ask, and how. */
export const GRID_KEYS = {
  url: atMost(LIMITS.capabilities, parseUrl),
  authType: atMost(LIMITS.name, parseAuthType),
  username: atMost(LIMITS.credential, String),
  password: atMost(LIMITS.credential, String),
  accessToken: atMost(LIMITS.credential, parseToken),
  unsafeSsl: boolean,
};

/** The keys that describe the pool. */
export const POOL_KEYS = {
  browserName: name,
  sessionBrowserName: name,
  browserVersion: name,
  platformName: name,
  capabilities: atMost(LIMITS.capabilities, parseCapabilities),
  nodeMaxSessions: parseMaxSessions,
  enableManagedDownloads: boolean,
  activationThreshold: integer,
  includeOngoingSessions: boolean,
  jobScalingStrategy: oneOf(["default", "custom", "accurate", "eager"]),
  ongoingUnit: oneOf(["sessions", "nodes"]),
  requestMatching: oneOf(["strict", "grid"]),
};

/** @throws {ScalerError} naming the key. */
export function parseGrid(metadata: Metadata): GridRequest {
  const values = parseKeys(metadata, GRID_KEYS);
  return { ...values, unsafeSsl: values.unsafeSsl ?? false };
}

/** @throws {ScalerError} naming the key. */
export function parsePool(metadata: Metadata): Pool {
  const values = parseKeys(metadata, POOL_KEYS);
  return {
    browserName: values.browserName ?? "",
    sessionBrowserName: values.sessionBrowserName ?? values.browserName ?? "",
    browserVersion: values.browserVersion ?? "",
    platformName: values.platformName ?? "",
    capabilities: values.capabilities ?? {},
    enableManagedDownloads: values.enableManagedDownloads ?? true,
    requestMatching: values.requestMatching ?? "strict",
    nodeMaxSessions: values.nodeMaxSessions || 1,
    includeOngoingSessions: values.includeOngoingSessions ?? subtractsRunningJobs(values.jobScalingStrategy),
    ongoingUnit: values.ongoingUnit ?? "sessions",
    activationThreshold: values.activationThreshold ?? 0,
  };
}

/** Whether KEDA takes the running Jobs off the metric, which must then include their sessions. */
export function subtractsRunningJobs(strategy: string | undefined): boolean {
  return strategy !== "accurate" && strategy !== "eager";
}

/** The built-in scaler's name, case and spaces kept, so that an HPA keeps its metric on migration. */
export function metricNameOf(metadata: Metadata): string {
  const parts = ["browserName", "browserVersion", "platformName"].map((key) => valueOf(metadata, key));
  return ["selenium-grid", ...parts.filter((part) => part)].join("-").replace(/[/.:%()]/g, "-");
}

/** KEDA has already replaced a `FromEnv` key's value with the variable's content. */
export function valueOf(metadata: Metadata, key: string): string | undefined {
  return metadata[key]?.trim() || metadata[`${key}FromEnv`]?.trim();
}

type Values<Keys> = { [Key in keyof Keys]: Keys[Key] extends Parser<infer T> ? T | undefined : never };

function parseKeys<Keys extends Record<string, Parser<unknown>>>(
  metadata: Metadata,
  keys: Keys,
): Values<Keys> {
  const values: Record<string, unknown> = {};
  for (const key in keys) values[key] = parseNamed(key, valueOf(metadata, key), keys[key]!);
  return values as Values<Keys>;
}

function parseMaxSessions(text: string): number {
  if (integer(text) < 0) throw mustBe("0 or more", text);
  return integer(text);
}

function parseCapabilities(text: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch { /* Reported below. */ }
  if (!isObject(value)) throw mustBe('a JSON object such as {"myApp:team": "a"}', text);
  if (!isShallow(value)) {
    throw new ScalerError("limit", `is nested beyond the limit of ${LIMITS.nesting} levels`);
  }
  return value;
}
