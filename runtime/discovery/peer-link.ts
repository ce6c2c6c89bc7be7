import type { Network, Route, Target } from "../core/host.js";
import { UNCONFIRMED_PEER_FACTOR } from "../core/limits.js";
import type { Locator } from "../core/locator.js";
import type { Scheduler } from "../core/scheduler.js";
import type { Link } from "../rtps/outbox.js";
import type { RemoteParticipant } from "../rtps/remote-participant.js";

/** The part of the host that discovery uses. */
export interface Transport {
  readonly network: Network;
  readonly scheduler: Scheduler;
  route(to: Target): Route | undefined;
  send(to: Target, head: Uint8Array, tail?: Uint8Array): void;
}

export function isMulticast({ address }: Locator): boolean {
  return Number.parseInt(address) >> 4 === 14;
}

/** Sends to one of the locators that a peer announced, which all lead to the same socket. */
export class PeerLink implements Link {
  readonly maxDatagramBytes: number;
  locator: Locator;
  readonly #transport: Transport;
  readonly #peer: RemoteParticipant;
  readonly #candidates: readonly Locator[];
  #seenAtMs: number;

  /** Undefined if none of the locators can be reached. Only with `isGroup` may they be multicast addresses. */
  static choose(
    transport: Transport,
    peer: RemoteParticipant,
    locators: readonly Locator[],
    origin: { readonly sourceAddress: string; readonly isOnThisHost: boolean },
    isGroup: boolean,
  ): PeerLink | undefined {
    const rank = (locator: Locator): number => {
      const distance = isMulticast(locator) === isGroup ? transport.route(locator)?.distance : undefined;
      // Another host's loopback or container bridge can have the same address as ours.
      if (!distance || (distance === "host" && !origin.isOnThisHost)) return Infinity;
      return locator.address === origin.sourceAddress ? 0 : ["host", "link", "routed"].indexOf(distance) + 1;
    };
    const candidates = locators.filter((locator) => rank(locator) < Infinity).sort((a, b) => rank(a) - rank(b));
    if (candidates.length === 0) return undefined;
    return new PeerLink(transport, peer, origin.isOnThisHost ? candidates.slice(0, 1) : candidates);
  }

  private constructor(transport: Transport, peer: RemoteParticipant, candidates: readonly Locator[]) {
    this.#transport = transport;
    this.#peer = peer;
    this.#candidates = candidates;
    this.#seenAtMs = peer.lastHeardMs;
    this.locator = candidates[0]!;
    this.maxDatagramBytes = Math.min(...candidates.map((locator) => transport.route(locator)!.maxDatagramBytes));
  }

  /** Moves to the address that announcements come from, once they have stopped coming from the one in use. */
  heardFrom(sourceAddress: string, nowMs: number, patienceMs: number): void {
    const locator = this.#candidates.find(({ address }) => address === sourceAddress);
    if (!locator || (locator !== this.locator && nowMs - this.#seenAtMs < patienceMs)) return;
    this.locator = locator;
    this.#seenAtMs = nowMs;
  }

  transmit(head: Uint8Array, tail: Uint8Array | undefined): void {
    const peer = this.#peer;
    if (peer.isSilentAt(this.#transport.scheduler.nowMs)) return;
    if (!peer.isConfirmed && peer.readerMatches === 0) {
      // Anyone can name another's address as its own, so we must not be its amplifier.
      const cost = (head.length + (tail?.length ?? 0)) / UNCONFIRMED_PEER_FACTOR;
      if (cost > peer.unconfirmedBytes) return;
      peer.unconfirmedBytes -= cost;
    }
    this.#transport.send(this.locator, head, tail);
  }
}
