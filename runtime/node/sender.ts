import type dgram from "node:dgram";
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import type { Exit } from "./routing-table.js";
import { bindSocket, closeSocket, codeOf, enlargeBuffer, type Warn } from "./udp-socket.js";

const SEND_BUFFER_BYTES = 2 << 20;
/** What may wait for room in the kernel. More is dropped, as a full link would drop it. */
const MAX_QUEUED_BYTES = 8 << 20;
const MAX_QUEUED_DATAGRAMS = 8192;
const MAX_DRAIN_MS = 1000;
/** Node.js reports a failed send only to a callback, which is too dear for every datagram. */
const CHECK_PERIOD_MS = 250;

/** A socket that only sends. It is opened on first use, and again after its interface has been away. */
export class Sender {
  readonly #exit: Exit;
  readonly #warn: Warn;
  readonly #onOpen: () => void;
  #socket: dgram.Socket | undefined;
  #nextCheckMs = 0;
  /** Set for good once the kernel has been full: behind such a link, copies cost nothing that counts. */
  #copies = false;

  constructor(exit: Exit, warn: Warn, onOpen: () => void) {
    this.#exit = exit;
    this.#warn = warn;
    this.#onOpen = onOpen;
  }

  send(address: string, port: number, head: Uint8Array, tail?: Uint8Array): void {
    const nowMs = performance.now();
    const check = nowMs >= this.#nextCheckMs;
    if (check) this.#nextCheckMs = nowMs + CHECK_PERIOD_MS;
    const socket = this.#socket ?? (check ? this.#open() : undefined);
    if (!socket) return;
    const onSent = check ? this.#checker(socket, address) : undefined;
    if (this.#copies) {
      if (socket.getSendQueueSize() >= MAX_QUEUED_BYTES || socket.getSendQueueCount() >= MAX_QUEUED_DATAGRAMS) return;
      socket.send(Buffer.concat(tail ? [head, tail] : [head]), port, address, onSent);
      return;
    }
    socket.send(tail ? [head, tail] : head, port, address, onSent);
    if (socket.getSendQueueCount() === 0) return;
    // libuv has kept pointers into the caller's buffers, and only closing the socket takes them back.
    this.#discard();
    this.#copies = true;
    this.send(address, port, head, tail);
  }

  async close(): Promise<void> {
    const deadlineMs = performance.now() + MAX_DRAIN_MS;
    while (this.#socket?.getSendQueueCount() && performance.now() < deadlineMs) await sleep(1);
    const socket = this.#socket;
    this.#socket = undefined;
    if (socket) await closeSocket(socket);
  }

  #open(): dgram.Socket | undefined {
    const { bindAddress, multicastInterface } = this.#exit;
    let socket;
    try {
      socket = bindSocket(bindAddress, 0, this.#warn);
      enlargeBuffer(socket, "Send", SEND_BUFFER_BYTES);
      if (multicastInterface) socket.setMulticastInterface(multicastInterface);
    } catch (error) {
      socket?.close();
      this.#report(error);
      return undefined;
    }
    this.#onOpen();
    return (this.#socket = socket);
  }

  #checker(socket: dgram.Socket, address: string): (error: Error | null) => void {
    return (error) => {
      if (!error || socket !== this.#socket) return;
      this.#report(error, address);
      // The socket is tied to the interface's index, which is another one when the interface returns.
      if (this.#exit.multicastInterface) this.#discard();
    };
  }

  #report(error: unknown, address = "anywhere"): void {
    const { multicastInterface } = this.#exit;
    // A missing interface fails in several ways, and is one cause.
    const what = multicastInterface ? `multicast from ${multicastInterface}` : `to ${address}`;
    this.#warn("DDS_SEND_FAILED", `cannot send ${what}: ${codeOf(error)}`, what);
  }

  #discard(): void {
    this.#socket?.close();
    this.#socket = undefined;
    this.#nextCheckMs = 0;
  }
}
