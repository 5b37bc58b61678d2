import { BlockList, isIP } from "node:net";
import { list } from "../base/parsers.ts";
import { unbracketed } from "../base/text.ts";
import { covers } from "./hosts.ts";
import { parseUrl, type SplitUrl } from "./url.ts";

/** The proxy variables. */
export interface Proxies {
  readonly httpProxy: SplitUrl | undefined;
  readonly httpsProxy: SplitUrl | undefined;
  readonly noProxy: string[] | undefined;
}

const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

/** As in Go, a proxy without a scheme is an HTTP one. */
export function parseProxy(text: string): SplitUrl {
  return parseUrl(/^\w+:\/\//.test(text) ? text : `http://${text}`, "http://proxy:3128");
}

export function parseNoProxy(text: string): string[] {
  return list(text.toLowerCase());
}

/** The proxy for this URL. `NO_PROXY` is read as Go reads it, since that is what clusters' values are written for. */
export function proxyFor(url: URL, { httpProxy, httpsProxy, noProxy = [] }: Proxies): SplitUrl | undefined {
  const proxy = url.protocol === "https:" ? httpsProxy : httpProxy;
  return proxy && [...LOOPBACK, ...noProxy].some((entry) => exempts(entry, url)) ? undefined : proxy;
}

function exempts(entry: string, url: URL): boolean {
  if (entry === "*") return true;
  const [network = "", bits] = entry.split("/");
  if (isIP(network)) return inNetwork(unbracketed(url.hostname), network, bits);
  const [, hostname = "", digits] = /^\*?(.*?)(?::(\d+))?$/s.exec(entry)!;
  const port = digits === undefined ? undefined : Number(digits);
  // "example.com" is that name and all below it; ".example.com" only those below.
  const names = hostname.startsWith(".") ? [`*${hostname}`] : [hostname, `*.${hostname}`];
  return names.some((name) => covers({ hostname: name, port }, url));
}

function inNetwork(address: string, network: string, bits: string | undefined): boolean {
  if (isIP(address) !== isIP(network)) return false;
  const [family, width] = isIP(network) === 4 ? ["ipv4", 32] as const : ["ipv6", 128] as const;
  const prefix = Number(bits ?? width);
  if (!Number.isInteger(prefix) || prefix < 0 || prefix > width) return false;
  const subnets = new BlockList();
  subnets.addSubnet(network, prefix, family);
  return subnets.check(address, family);
}
