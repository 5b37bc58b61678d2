import { Buffer } from "node:buffer";
import { credentials } from "@grpc/grpc-js";
import { generate } from "selfsigned";

/** Signed by `ca`, or else by itself and marked as a CA, as `openssl req -x509` makes them. */
export async function certificate(name, ca, hosts = ["localhost", "127.0.0.1"]) {
  const altNames = hosts.map((host) =>
    /^[\d.]+$/.test(host) ? { type: 7, ip: host } : { type: 2, value: host }
  );
  const { cert, private: key } = await generate([{ name: "commonName", value: name }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(Date.now() - 60_000),
    ca,
    extensions: [{ name: "basicConstraints", cA: !ca }, { name: "subjectAltName", altNames }],
  });
  return { cert, key };
}

/** For a gRPC client that trusts `ca`, and shows `pair` if there is one. */
export function clientSecurity(ca, pair) {
  return credentials.createSsl(...[ca.cert, pair?.key, pair?.cert].map((pem) => pem && Buffer.from(pem)));
}
