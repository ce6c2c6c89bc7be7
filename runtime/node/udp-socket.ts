import dgram from "node:dgram";

/** Reports a problem, once for each `cause`, which is the message unless given. */
export type Warn = (code: string, message: string, cause?: string) => void;

/**
 * Binds a socket, or throws. With a `lookup` that answers at once, binding and sending are synchronous.
 * Several sockets may bind a `shared` port.
 */
export function bindSocket(address: string, port: number, warn: Warn, shared = false): dgram.Socket {
  const socket = dgram.createSocket({
    type: "udp4",
    reuseAddr: shared,
    lookup: (literal, _options, answer) => answer(null, literal, 4),
  });
  let failure: Error | undefined;
  socket.once("error", (error) => (failure = error));
  // Without `exclusive`, the workers of a node:cluster would be given one and the same socket.
  socket.bind({ address, port, exclusive: true });
  if (failure instanceof Error) {
    socket.close();
    throw failure;
  }
  return socket.on("error", (error) => warn("DDS_SOCKET_ERROR", `UDP socket error: ${error.message}`));
}

/** Asks for a large kernel buffer. Linux grants what it can; other systems refuse, so ask again for less. */
export function enlargeBuffer(socket: dgram.Socket, direction: "Recv" | "Send", wantedBytes: number): void {
  for (let bytes = wantedBytes; bytes > socket[`get${direction}BufferSize`](); bytes >>= 1) {
    try {
      return socket[`set${direction}BufferSize`](bytes);
    } catch {
      continue;
    }
  }
}

export function closeSocket(socket: dgram.Socket): Promise<void> {
  return new Promise((resolve) => socket.close(resolve));
}

export function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? String(error);
}
