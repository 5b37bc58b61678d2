import type { Socket } from "node:net";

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
  const tcp = (): TcpHandle | undefined =>
    (socket as { _handle?: { _nativeTcpHandle?: TcpHandle } })._handle?._nativeTcpHandle;
  const handle = tcp();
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
  const follow = (): void => socket.isPaused() ? tcp()?.readStop() : tcp()?.readStart();
  socket.on("pause", follow).on("resume", follow);
}
