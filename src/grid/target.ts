import { ScalerError } from "../base/errors.ts";
import { base64, printable } from "../base/text.ts";
import { covers, formatPattern, type HostPattern, isWildcard, patternOf } from "./hosts.ts";
import type { SplitUrl } from "./url.ts";

export interface Credentials {
  readonly authType: string | undefined;
  readonly username: string | undefined;
  readonly password: string | undefined;
  readonly accessToken: string | undefined;
}

/** The scaler's own Grid and credentials, and which other Grids it may ask. */
export interface GridPolicy extends Credentials {
  readonly gridUrl: SplitUrl | undefined;
  /** Undefined allows any host. */
  readonly allowedHosts: HostPattern[] | undefined;
}

/** What a trigger says about its Grid. */
export interface GridRequest extends Credentials {
  readonly url: SplitUrl | undefined;
  readonly unsafeSsl: boolean;
}

/** One Grid, and how to ask it. Calls with the same `key` share a snapshot. */
export interface GridTarget {
  readonly key: string;
  /** Triggers with the same URL and credentials are one fleet, whatever their `unsafeSsl`. */
  readonly fleetKey: string;
  /** It is the Grid of `SE_GRID_URL`, to the letter. */
  readonly isDefault: boolean;
  /** For messages and labels: the URL without credentials or query. */
  readonly name: string;
  readonly url: URL;
  readonly authorization: string | undefined;
  readonly unsafeSsl: boolean;
  /** The scaler has credentials of its own, and this Grid may not have them. */
  readonly withheld: boolean;
  /** What must not be repeated if the Grid echoes it. */
  readonly secrets: string[];
}

/** The only hosts that may be queried, or undefined for any. */
export function reachableHosts({ allowedHosts, gridUrl }: GridPolicy): HostPattern[] | undefined {
  return allowedHosts && gridUrl ? [...allowedHosts, patternOf(gridUrl.url)] : allowedHosts;
}

export function withheldAdvice(url: URL): string {
  return `the scaler's own credentials were withheld; add ${
    hostOf(url)
  } to SE_GRID_ALLOWED_HOSTS to send them`;
}

/** @throws {ScalerError} if there is no URL, its host is not allowed, or the credentials are unusable. */
export function resolveTarget(request: GridRequest, policy: GridPolicy): GridTarget {
  const split = request.url ?? policy.gridUrl;
  if (!split) {
    throw invalid("url is missing: set it in the trigger's metadata, or set SE_GRID_URL on the scaler");
  }
  const { url } = split;
  if (reachableHosts(policy)?.some((pattern) => covers(pattern, url)) === false) {
    throw invalid(`url names the host ${hostOf(url)}, which is not allowed; add it to SE_GRID_ALLOWED_HOSTS`);
  }

  // Anyone who may write a trigger may name a URL, so the scaler's credentials go only where its owner said.
  const isOwn = url.origin === policy.gridUrl?.url.origin ||
    policy.allowedHosts?.some((pattern) => !isWildcard(pattern) && covers(pattern, url));
  const own = isOwn ? policy : undefined;
  const credentials: Credentials = {
    authType: request.authType ?? policy.authType,
    username: request.username ?? own?.username,
    password: request.password ?? own?.password,
    accessToken: request.accessToken ?? own?.accessToken,
  };
  const authorization = authorizationOf(credentials, split);
  const withheld = !isOwn && Boolean(policy.password || policy.accessToken || policy.gridUrl?.password);
  if (!authorization && !credentials.username !== !credentials.password) {
    const [has, lacks] = credentials.username ? ["username", "password"] : ["password", "username"];
    const advice = withheld
      ? withheldAdvice(url)
      : `KEDA drops ${lacks}FromEnv when its variable is missing or empty`;
    throw invalid(`${has} is set but ${lacks} is not; ${advice}`);
  }

  const unsafeSsl = request.unsafeSsl && url.protocol === "https:";
  const secrets = [
    credentials.password,
    credentials.accessToken,
    split.password,
    authorization?.split(" ").at(-1),
  ];
  return {
    key: `${url.href} ${unsafeSsl} ${authorization}`,
    fleetKey: `${url.href} ${authorization}`,
    isDefault: url.href === policy.gridUrl?.url.href,
    name: printable(url.origin + url.pathname, 160),
    url,
    authorization,
    unsafeSsl,
    withheld,
    secrets: [...secrets, ...url.searchParams.values().filter(mayBeToken)].filter(Boolean) as string[],
  };
}

function authorizationOf(
  { authType, username, password, accessToken }: Credentials,
  url: SplitUrl,
): string | undefined {
  const isBasic = authType?.toLowerCase() === "basic";
  if ((isBasic || !authType) && username && password) return basic(username, password);
  if (!isBasic && accessToken) return `${authType ?? "Bearer"} ${accessToken}`;
  return url.username || url.password ? basic(url.username, url.password) : undefined;
}

function hostOf(url: URL): string {
  return printable(formatPattern(patternOf(url)));
}

function mayBeToken(queryValue: string): boolean {
  return queryValue.length >= 6;
}

function basic(username: string, password: string): string {
  return `Basic ${base64(`${username}:${password}`)}`;
}

/** Reads `authType`. A rejected value is not shown, for it may be a whole Authorization header. */
export function parseAuthType(text: string): string {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(text)) throw invalid("must be one word, such as Basic or Bearer");
  return text;
}

export function parseToken(text: string): string {
  if (!/^[ -~]+$/.test(text)) throw invalid("must be one line of printable ASCII, to go in an HTTP header");
  return text;
}

function invalid(message: string): ScalerError {
  return new ScalerError("invalid", message);
}
