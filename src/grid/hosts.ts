import { ScalerError } from "../base/errors.ts";
import { list } from "../base/parsers.ts";
import { quoteInput } from "../base/text.ts";

/** `host[:port]` or `*.suffix[:port]`, with the host as a URL spells it. */
export interface HostPattern {
  readonly hostname: string;
  readonly port: number | undefined;
}

const HOST_AND_PORT = /^(\*\.)?(\[[\da-f:.]+\]|[\p{L}\p{N}_.-]+)(?::(\d{1,5}))?$/iu;

/** @throws {ScalerError} */
export function parseHostPatterns(text: string): HostPattern[] {
  const entries = list(text);
  if (entries.length === 0) throw new ScalerError("invalid", "must name at least one host");
  return entries.map((entry) => {
    const [, wildcard = "", host = "", port] = HOST_AND_PORT.exec(entry) ?? [];
    const hostname = URL.parse(`http://${host}`)?.hostname;
    if (!hostname || Number(port) > 65535 || (wildcard && /^\[|^[\d.]+$/.test(hostname))) {
      throw new ScalerError("invalid", `must list host[:port] or *.suffix[:port], not ${quoteInput(entry)}`);
    }
    return { hostname: wildcard + hostname, port: port === undefined ? undefined : Number(port) };
  });
}

export function patternOf(url: URL): HostPattern {
  return { hostname: url.hostname, port: Number(url.port || (url.protocol === "https:" ? 443 : 80)) };
}

export function formatPattern({ hostname, port }: HostPattern): string {
  return port === undefined ? hostname : `${hostname}:${port}`;
}

export function isWildcard({ hostname }: HostPattern): boolean {
  return hostname.startsWith("*.");
}

export function covers(pattern: HostPattern, url: URL): boolean {
  if (pattern.port !== undefined && pattern.port !== patternOf(url).port) return false;
  return isWildcard(pattern)
    ? url.hostname.endsWith(pattern.hostname.slice(1))
    : url.hostname === pattern.hostname;
}
