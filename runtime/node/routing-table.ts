import type { Route, Target } from "../core/host.js";
import { MAX_PORT, MIN_PORT } from "./domain-ports.js";
import { firstOfEachName, LOOPBACK_ADDRESS, type NetworkInterface } from "./interfaces.js";
import { MAX_DATAGRAM_BYTES } from "./network-options.js";

const IP_AND_UDP_HEADER_BYTES = 28;
/** Peers choose the addresses, so the cache starts over when it holds this many. */
const MAX_CACHED_ADDRESSES = 4096;

/** How a sending socket is set up. Plain data, which the keep-alive worker gets too. */
export interface Exit {
  readonly bindAddress: string;
  readonly multicastInterface?: string;
}

export interface Path {
  readonly route: Route;
  /** The address to send to. */
  readonly address: string;
  /** One for unicast; one for each interface for multicast. */
  readonly exits: readonly Exit[];
}

export interface RoutingOptions {
  readonly present: readonly NetworkInterface[];
  readonly selected: readonly NetworkInterface[];
  /** Whether the user chose the interfaces, which puts the subnets of the others off limits. */
  readonly named: boolean;
  readonly multicast: boolean;
  readonly maxDatagramBytes: number | undefined;
}

/** Decides which addresses may be talked to, and how. */
export class RoutingTable {
  /** Only loopback is in use: nothing leaves the host, and nothing from outside is heard. */
  readonly confined: boolean;
  readonly bindAddress: string;
  readonly #options: RoutingOptions;
  readonly #paths = new Map<string, Path | null>();
  // Apart, so that a full link does not hold up the participants on this host.
  readonly #hostExit: Exit;
  readonly #linkExit: Exit = { bindAddress: "0.0.0.0" };
  readonly #multicastExits: readonly Exit[];

  constructor(options: RoutingOptions) {
    this.#options = options;
    this.confined = options.selected.every(({ loopback }) => loopback);
    const bindAddress = (this.bindAddress = this.confined ? LOOPBACK_ADDRESS : "0.0.0.0");
    this.#hostExit = { bindAddress };
    this.#multicastExits = firstOfEachName(options.selected).map(({ address }) => ({
      bindAddress,
      multicastInterface: address,
    }));
  }

  pathTo({ address, port, via }: Target): Path | undefined {
    const path = port >= MIN_PORT && port <= MAX_PORT ? this.#pathToAddress(address) : undefined;
    if (!path || via === undefined) return path;
    const exits = path.exits.filter(({ multicastInterface }) => multicastInterface === via);
    return { ...path, route: { ...path.route, via }, exits };
  }

  /** A group once for each interface where there are several, so that each link can be told something else. */
  targetsOf(locator: Target): Target[] {
    const exits = this.pathTo(locator)?.exits ?? [];
    return exits.length > 1 ? exits.map((exit) => ({ ...locator, via: exit.multicastInterface! })) : [locator];
  }

  /** Linux hands a socket its group's datagrams from every interface that any program joined on. */
  hears(sourceAddress: string): boolean {
    return this.#pathToAddress(sourceAddress) !== undefined;
  }

  #pathToAddress(address: string): Path | undefined {
    let path = this.#paths.get(address);
    if (path === undefined) {
      if (this.#paths.size === MAX_CACHED_ADDRESSES) this.#paths.clear();
      this.#paths.set(address, (path = this.#findPath(address)));
    }
    return path ?? undefined;
  }

  #findPath(address: string): Path | null {
    const { present, selected, named, multicast } = this.#options;
    const value = numberOf(address);
    const firstByte = value >>> 24;
    if (firstByte === 0 || firstByte >= 240) return null;
    if (firstByte >= 224) {
      // 224.0.0.0/24 is for routing protocols, and reaches every host on the link.
      if (!multicast || value >>> 8 === 0xe00000) return null;
      return this.#path(address, this.confined ? "host" : "link", selected, this.#multicastExits);
    }
    if (present.some((subnet) => isBroadcastOf(subnet, value))) return null;
    if (firstByte === 127 || present.some((own) => own.address === address)) {
      // An address that is ours now may be another host's later.
      const target = this.confined && firstByte !== 127 ? LOOPBACK_ADDRESS : address;
      const loopbacks = present.filter(({ loopback }) => loopback);
      return this.#path(target, "host", loopbacks, [this.#hostExit]);
    }
    if (this.confined) return null;
    const links = selected.filter((subnet) => isOn(subnet, value));
    if (links.length > 0) {
      const path = this.#path(address, "link", links, [this.#linkExit]);
      return selected.length > 1 ? { ...path, route: { ...path.route, via: links[0]!.address } } : path;
    }
    const others = present.filter((subnet) => isOn(subnet, value));
    if (named && others.some(({ name }) => !selected.some((own) => own.name === name))) return null;
    return this.#path(address, "routed", others.length > 0 ? others : selected, [this.#linkExit]);
  }

  #path(address: string, distance: Route["distance"], over: readonly NetworkInterface[], exits: readonly Exit[]): Path {
    const fitting = Math.min(MAX_DATAGRAM_BYTES, ...over.map(({ mtuBytes }) => mtuBytes - IP_AND_UDP_HEADER_BYTES));
    const maxDatagramBytes = (this.#options.maxDatagramBytes ?? fitting) & ~3;
    return { route: { maxDatagramBytes, distance }, address, exits };
  }
}

function numberOf(address: string): number {
  return address.split(".").reduce((value, byte) => (value << 8) | Number(byte), 0);
}

function isOn({ address, netmask }: NetworkInterface, value: number): boolean {
  return ((numberOf(address) ^ value) & numberOf(netmask)) === 0;
}

/** Subnets of one or two addresses have no broadcast address (RFC 3021). */
function isBroadcastOf({ address, netmask }: NetworkInterface, value: number): boolean {
  const hostBits = ~numberOf(netmask);
  return hostBits > 1 && (numberOf(address) | hostBits) === value;
}
