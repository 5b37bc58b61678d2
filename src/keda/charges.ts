// Tells the gRPC port's budget what each call costs.
import { Buffer } from "node:buffer";
import { constants, type Http2Server, type Http2Session, type ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import { ScalerError } from "../base/errors.ts";
import { KIB, MIB } from "../base/limits.ts";
import { PORT_LIMITS } from "../net/limits.ts";
import { addressOf, type Peer, requestCost } from "../net/peer.ts";
import type { Port } from "../net/port.ts";
import { keepFromSession } from "../runtime/http2_reads.ts";
import { stopReadsWhenFull } from "../runtime/tls_reads.ts";
import { SCALER_SERVICE_NAME } from "./protocol.ts";

/** Bytes of the objects around one chunk of a message, however short. */
const PIECE = 256;
/** A gRPC message follows a byte of flags and four of length. */
const PREFIX = 5;
/** Bytes of output after which a peer is asked to show that it has read them. */
const CONFIRM_AFTER = 64 * KIB;

/** Charges each call of this server to its peer, from its headers until its answer has been read. */
export function chargeCalls(transport: Http2Server, port: Port, isSecure: boolean): void {
  transport.on(isSecure ? "secureConnection" : "connection", (socket: Socket) => {
    const peer = port.peerAt(addressOf(socket));
    if (!peer) return void socket.destroy();
    if (isSecure) stopReadsWhenFull(socket);
    keepFromSession(socket);
    port.pace(peer, socket);
  });
  transport.on("session", (session) => {
    const peer = port.peerAt(addressOf(session.socket));
    if (!peer) return;
    const confirm = confirmer(session, peer, port);
    session.prependListener("stream", (stream: ServerHttp2Stream, headers, _flags, raw: string[]) => {
      // The runtime limits headers only once the peer has acknowledged the limit, which it need never do.
      if (raw.reduce((sum, text) => sum + text.length, 0) > PORT_LIMITS.headerBytes) {
        port.evict(peer, "headers");
        session.destroy();
      }
      if (stream.destroyed) return;
      // A few compressed bytes can become a large message, and KEDA never compresses. Under another name, an
      // encoding is refused by grpc-js.
      if (headers["grpc-encoding"] && headers["grpc-encoding"] !== "identity") {
        headers["grpc-encoding"] += ": send it uncompressed";
      }
      stream.once("close", () => {
        const succeeded = stream.rstCode === constants.NGHTTP2_NO_ERROR &&
          stream.sentTrailers?.["grpc-status"] === 0;
        if (succeeded && headers[":path"]!.startsWith(`/${SCALER_SERVICE_NAME}/`)) peer.answered++;
        confirm();
      });
      chargeCall(stream, raw, peer, port);
    });
  });
}

function chargeCall(stream: ServerHttp2Stream, headers: string[], peer: Peer, port: Port): void {
  let charged = 0;
  const charge = (bytes: number): void => {
    charged += bytes;
    port.charge(peer, bytes);
  };
  let received = 0;
  let declared = 0;
  stream.on("data", (chunk: Uint8Array) => {
    for (let at = Math.max(received, 1); at < Math.min(received + chunk.length, PREFIX); at++) {
      declared = declared * 256 + chunk[at - received]!;
    }
    received += chunk.length;
    // No method takes a second message, and grpc-js would keep an object for each five bytes.
    if (received > PREFIX + declared) stream.close(constants.NGHTTP2_PROTOCOL_ERROR);
    // grpc-js keeps both the chunks and the message that it joins them into.
    charge(PIECE + 2 * chunk.length);
  });
  stream.once("close", () => charge(-charged));
  charge(requestCost(headers));
}

/** A peer that answers a ping has read all that was sent before it. */
function confirmer(session: Http2Session, peer: Peer, port: Port): () => void {
  let asking = false;
  return () => {
    const { unconfirmed } = peer;
    if (asking || unconfirmed < CONFIRM_AFTER || session.destroyed) return;
    asking = true;
    const nonce = Buffer.from(crypto.getRandomValues(new Uint8Array(8)));
    session.ping(nonce, (error, _time, echo) => {
      if (error || !nonce.equals(echo)) return;
      asking = false;
      peer.confirmed += unconfirmed;
      port.charge(peer, 0);
    });
  };
}

/**
 * Limits the polls in progress. A poll outlives a call that is cancelled, so closing a connection does not free it,
 * and it has to be refused beforehand.
 */
export class PollBudget {
  readonly #port: Port;
  #held = 0;

  constructor(port: Port) {
    this.#port = port;
  }

  /**
   * Charges for a poll with a message of this many bytes, and gives the function that ends the charge.
   *
   * @throws {ScalerError} if there is no room.
   */
  take(address: string, bytes: number): () => void {
    const peer = this.#port.peerAt(address);
    if (!peer) throw new ScalerError("limit", "the connection has been closed");
    // KEDA is always known, since it starts each poll with GetMetricSpec.
    const isKnown = peer.polls < Math.min(peer.answered, PORT_LIMITS.calls);
    const cost = PORT_LIMITS.poll + 2 * bytes;
    if (this.#held + cost > PORT_LIMITS.polls / (isKnown ? 1 : 2)) {
      const limit = `the limit of ${PORT_LIMITS.polls / MIB} MiB for polls in progress`;
      throw new ScalerError("limit", `the scaler is at ${limit}; check who besides KEDA calls it`);
    }
    this.#held += cost;
    peer.polls++;
    return () => {
      this.#held -= cost;
      peer.polls--;
      this.#port.wake(peer);
    };
  }
}
