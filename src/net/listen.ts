import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { ScalerError } from "../base/errors.ts";
import { mustBe } from "../base/parsers.ts";
import { log } from "../base/log.ts";
import { unbracketed } from "../base/text.ts";

export interface Address {
  /** Empty for every interface. An IPv6 address keeps its brackets. */
  readonly host: string;
  readonly port: number;
}

export function parseAddress(text: string): Address {
  const [, host = "", port] = /^(?:(\[[\da-f:.]+\]|[\w.-]*):)?(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535) throw mustBe("host:port or :port", text);
  return { host: host.toLowerCase(), port: Number(port) };
}

/** Gives the address with the port that was bound. With no host, the runtime takes IPv6 too where there is any. */
export async function listen(server: Server, { host, port }: Address): Promise<string> {
  try {
    await once(server.listen({ port, ...host && { host: unbracketed(host) } }), "listening");
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    const why = code === "EADDRINUSE" ? "the address is already in use" : code ?? name;
    throw new ScalerError("unreachable", `cannot listen on ${host}:${port}: ${why}`, { cause: error });
  }
  server.on("error", ({ code }: NodeJS.ErrnoException) => log.error("cannot accept a connection", { code }));
  return `${host}:${(server.address() as AddressInfo).port}`;
}
