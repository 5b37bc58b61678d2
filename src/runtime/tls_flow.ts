// Works around Deno's TLS, which goes on reading while its socket is paused and keeps what it has decrypted. That
// buffer came with denoland/deno#33524; no upstream issue about its size is known.
import type { Socket } from "node:net";
import tls from "node:tls";

/** Deno's handle of the TCP connection under a TLS socket. */
interface TcpHandle {
  onread: (read: unknown) => void;
  readStart(): void;
  readStop(): void;
}

const controlled = new WeakSet<Socket>();

/**
 * Makes pausing a TLS socket stop its reads, and frees each encrypted read once it is decrypted. Deno's TLS does
 * neither, and has no public way to: it would take a whole response into memory as fast as the Grid sends it.
 */
export function controlTlsFlow(socket: Socket): void {
  const handle = tcpHandleOf(socket);
  if (!handle || controlled.has(socket)) return;
  controlled.add(socket);

  const decrypt = handle.onread.bind(handle);
  handle.onread = (read) => {
    decrypt(read);
    if (read instanceof ArrayBuffer) read.transfer(0);
  };
  // The handle looks its callback up when it starts.
  handle.readStop();
  handle.readStart();
  const follow = (): void =>
    socket.isPaused() ? tcpHandleOf(socket)?.readStop() : tcpHandleOf(socket)?.readStart();
  socket.on("pause", follow).on("resume", follow);
}

/** Whether this Deno's TLS sockets have the private handle that {@link controlTlsFlow} needs. */
export function canControlTlsFlow(): boolean {
  // Given no connection, a TLS socket makes its own handle and leaves it unconnected.
  const socket = new tls.TLSSocket(undefined as unknown as Socket);
  const found = tcpHandleOf(socket) !== undefined;
  socket.destroy();
  return found;
}

function tcpHandleOf(socket: Socket): TcpHandle | undefined {
  const handle = (socket as { _handle?: { _nativeTcpHandle?: TcpHandle } })._handle?._nativeTcpHandle;
  const methods = [handle?.onread, handle?.readStart, handle?.readStop];
  return methods.every((method) => typeof method === "function") ? handle : undefined;
}
