import { isIPv4 } from "node:net";
import { lookup } from "node:dns/promises";
import os from "node:os";
import { DdsError } from "../core/errors.js";
import type { Locator } from "../core/locator.js";
import { type DomainPorts, MAX_PORT, MIN_PORT } from "./domain-ports.js";
import { LOOPBACK_ADDRESS } from "./interfaces.js";
import { badOption, checkInteger } from "./network-options.js";
import type { RoutingTable } from "./routing-table.js";
import { codeOf, type Warn } from "./udp-socket.js";

/** How many participant indexes are tried on another host. On this host, all are. */
const REMOTE_INDEX_COUNT = 32;

/** Where announcements for `peers` go. A peer that the interfaces in use do not reach is a warning. */
export async function peerLocators(
  peers: readonly string[],
  ports: DomainPorts,
  routes: RoutingTable,
  warn: Warn,
): Promise<Locator[]> {
  const found = await Promise.all(
    peers.map(parsePeer).map(async ({ host, port }) => {
      const locators = (await addressesOf(host, routes.confined)).flatMap((address) =>
        locatorsAt(address, port, ports, routes),
      );
      if (locators.length > 0) return locators;
      warn("DDS_PEER_UNREACHABLE", `peer ${host} is ignored: the interfaces in use do not lead to it`);
      return [];
    }),
  );
  return found.flat();
}

/** Every port that a participant on this host may have. */
export function localLocators({ unicast }: DomainPorts, address = LOOPBACK_ADDRESS): Locator[] {
  return unicast.map(({ metatraffic }) => ({ address, port: metatraffic }));
}

function parsePeer(text: string): { host: string; port: number | undefined } {
  const [, host, digits] = /^([\w.-]+)(?::(\d+))?$/.exec(text) ?? [];
  // The resolver would read "10.1" and "010.0.0.1" as addresses that nobody meant.
  if (host === undefined || (/^[\d.]+$/.test(host) && !isIPv4(host))) {
    throw badOption("a peer", "a host name or IPv4 address, with an optional :port", text);
  }
  if (digits === undefined) return { host, port: undefined };
  checkInteger(`the port of peer ${host}`, Number(digits), MIN_PORT, MAX_PORT);
  return { host, port: Number(digits) };
}

async function addressesOf(host: string, confined: boolean): Promise<string[]> {
  if (isIPv4(host)) return [host];
  // A DNS query would leave the host.
  if (confined) return host === "localhost" || host === os.hostname() ? [LOOPBACK_ADDRESS] : [];
  try {
    return (await lookup(host, { family: 4, all: true })).map(({ address }) => address);
  } catch (error) {
    throw new DdsError("NETWORK", `cannot find an IPv4 address for peer ${host}: ${codeOf(error)}`, { cause: error });
  }
}

function locatorsAt(address: string, port: number | undefined, ports: DomainPorts, routes: RoutingTable): Locator[] {
  const locator = { address, port: port ?? ports.metatrafficMulticast };
  const path = routes.pathTo(locator);
  if (!path) return [];
  if (port !== undefined || path.exits[0]?.multicastInterface) return [locator];
  return localLocators(ports, path.address).slice(0, path.route.distance === "host" ? undefined : REMOTE_INDEX_COUNT);
}
