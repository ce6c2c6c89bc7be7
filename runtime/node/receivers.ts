import type dgram from "node:dgram";
import { DdsError } from "../core/errors.js";
import type { HostListener } from "../core/host.js";
import type { Locator } from "../core/locator.js";
import type { DomainPorts } from "./domain-ports.js";
import { LOOPBACK_ADDRESS } from "./interfaces.js";
import { checkInteger } from "./network-options.js";
import type { RoutingTable } from "./routing-table.js";
import { bindSocket, closeSocket, codeOf, enlargeBuffer, type Warn } from "./udp-socket.js";

/** The default group of RTPS 2.5, 9.6.2.4.1. */
const MULTICAST_GROUP = "239.255.0.1";
const RECEIVE_BUFFER_BYTES = 8 << 20;

export interface UnicastBinding {
  readonly participantIndex: number;
  readonly metatrafficPort: number;
  readonly userPort: number;
  readonly receiveBufferBytes: number;
}

/** The sockets that a participant listens on. */
export class Receivers {
  listener: HostListener | undefined;
  /** Rises with every datagram. */
  receivedCount = 0;
  readonly #routes: RoutingTable;
  readonly #warn: Warn;
  readonly #sockets: dgram.Socket[] = [];
  readonly #multicastSockets: dgram.Socket[] = [];

  constructor(routes: RoutingTable, warn: Warn) {
    this.#routes = routes;
    this.#warn = warn;
  }

  /** Takes the two ports of `wantedIndex`, or of the first index that has both free. */
  bindUnicast({ unicast }: DomainPorts, wantedIndex: number | undefined): UnicastBinding {
    if (wantedIndex !== undefined) {
      checkInteger("participantIndex", wantedIndex, 0, unicast.length - 1, ", so that its ports are this domain's");
    }
    for (const [participantIndex, { metatraffic, user }] of unicast.entries()) {
      if (participantIndex !== (wantedIndex ?? participantIndex)) continue;
      const metatrafficSocket = this.#bindIfFree(metatraffic);
      const userSocket = metatrafficSocket && this.#bindIfFree(user);
      if (metatrafficSocket && userSocket) {
        this.#receiveOn(metatrafficSocket, false);
        this.#receiveOn(userSocket, false);
        const receiveBufferBytes = userSocket.getRecvBufferSize();
        return { participantIndex, metatrafficPort: metatraffic, userPort: user, receiveBufferBytes };
      }
      metatrafficSocket?.close();
      if (wantedIndex === undefined) continue;
      throw new DdsError(
        "NETWORK",
        `participantIndex ${wantedIndex} is taken: port ${metatraffic} or ${user} is in use`,
      );
    }
    throw new DdsError(
      "NETWORK",
      `all ${unicast.length} participant indexes of this domain are taken on this host; ` +
        "share participants, use another domain, or raise ports.domainGain",
    );
  }

  /** Listens to the group on `interfaceAddresses` and on loopback. Undefined if none of the former can join. */
  bindMulticast(port: number, interfaceAddresses: readonly string[]): Locator | undefined {
    const refused = (where: string, error: unknown): void =>
      this.#warn("DDS_NO_MULTICAST", `cannot listen for multicast on ${where} (${codeOf(error)}); using unicast`);
    let socket: dgram.Socket;
    try {
      // Bound to the group, a socket gets no unicast; Windows does not allow that.
      const address = process.platform === "win32" ? this.#routes.bindAddress : MULTICAST_GROUP;
      socket = bindSocket(address, port, this.#warn, true);
    } catch (error) {
      refused(`port ${port}`, error);
      return undefined;
    }
    const joined = interfaceAddresses.filter((address) => {
      const error = join(socket, address);
      if (error) refused(address, error);
      return !error;
    });
    if (joined.length === 0) {
      socket.close();
      return undefined;
    }
    join(socket, LOOPBACK_ADDRESS);
    this.#multicastSockets.push(socket);
    this.#receiveOn(socket, true);
    return { address: MULTICAST_GROUP, port };
  }

  /** An interface that was removed and made again has lost its memberships. */
  rejoin(interfaceAddress: string): void {
    for (const socket of this.#multicastSockets) join(socket, interfaceAddress);
  }

  async close(): Promise<void> {
    this.listener = undefined;
    this.#multicastSockets.length = 0;
    await Promise.all(this.#sockets.splice(0).map(closeSocket));
  }

  #bindIfFree(port: number): dgram.Socket | undefined {
    try {
      return bindSocket(this.#routes.bindAddress, port, this.#warn);
    } catch (error) {
      // Windows answers EACCES for the ranges that it reserves.
      if (["EADDRINUSE", "EACCES"].includes(codeOf(error))) return undefined;
      throw new DdsError("NETWORK", `cannot open UDP port ${port}: ${codeOf(error)}`, { cause: error });
    }
  }

  #receiveOn(socket: dgram.Socket, byMulticast: boolean): void {
    this.#sockets.push(socket);
    enlargeBuffer(socket, "Recv", RECEIVE_BUFFER_BYTES);
    let source = LOOPBACK_ADDRESS;
    socket.on("message", (bytes, { address }) => {
      this.receivedCount++;
      if (address !== source) {
        // Multicast on loopback has no source address unless its sender chose one.
        if (address === "0.0.0.0") address = LOOPBACK_ADDRESS;
        if (!this.#routes.hears(address)) return;
        source = address;
      }
      // A plain array, because `slice` of a Buffer would not copy.
      this.listener?.onDatagram(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length), source, byMulticast);
    });
  }
}

/** Returns what went wrong, if anything did. Being a member already is fine. */
function join(socket: dgram.Socket, interfaceAddress: string): unknown {
  try {
    socket.addMembership(MULTICAST_GROUP, interfaceAddress);
    return undefined;
  } catch (error) {
    return codeOf(error) === "EADDRINUSE" ? undefined : error;
  }
}
