import { createPrivateKey, X509Certificate } from "node:crypto";
import { ScalerError } from "../base/errors.ts";
import { log } from "../base/log.ts";
import { quotePath } from "../base/text.ts";

/** Milliseconds between two looks at the files. Polling sees a symlink swap, which a file watcher can miss. */
const INTERVAL = 2000;

/** @throws {ScalerError} naming `flag`, unless the file holds PEM certificates and all of them are whole. */
export function readCertificates(flag: string, path: string): string {
  return readPem(flag, path, "PEM certificates", (pem) => {
    const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]*(?:-----END CERTIFICATE-----)?/g) ?? [""];
    for (const block of blocks) new X509Certificate(block);
  });
}

/** @throws {ScalerError} naming `flag`, unless the file holds the key of the first of these certificates. */
export function readKey(flag: string, path: string, certificates: string): string {
  return readPem(flag, path, "the certificate's private key, as unencrypted PEM", (pem) => {
    if (!new X509Certificate(certificates).checkPrivateKey(createPrivateKey(pem))) {
      throw new Error("another key");
    }
  });
}

/**
 * Uses what `read` gives, now and whenever it changes. The first failure is thrown; after that, the last good
 * files stay in use while the new ones are missing, half written or mismatched. Returns a way to stop.
 */
export function followFiles<Files>(read: () => Files, use: (files: Files) => void): () => void {
  let current = read();
  let complaint = "";
  use(current);
  const timer = setInterval(() => {
    try {
      const files = read();
      complaint = "";
      if (JSON.stringify(files) === JSON.stringify(current)) return;
      use(files);
      current = files;
      log.info("certificates reloaded");
    } catch (error) {
      const { message } = error as Error;
      if (message !== complaint) log.warn("keeping the last good certificates", { error: message });
      complaint = message;
    }
  }, INTERVAL);
  return () => clearInterval(timer);
}

function readPem(flag: string, path: string, content: string, check: (pem: string) => void): string {
  let pem: string | undefined;
  try {
    pem = new TextDecoder().decode(Deno.readFileSync(path));
    check(pem);
    return pem;
  } catch (error) {
    const problem = pem === undefined
      ? `cannot be read (${(error as Error).name})`
      : `does not hold ${content}`;
    throw new ScalerError("invalid", `${flag} ${quotePath(path)} ${problem}`, { cause: error });
  }
}
