import { ENDPOINT_SETTLE_MS, SLOW_DISCOVERY_MS } from "../core/limits.js";
import type { Scheduler, Timer } from "../core/scheduler.js";
import type { ParticipantProxy } from "./proxies.js";

/** What tells whether discovery has settled. */
export interface DiscoveryProgress {
  /** The participants that were running when ours started have had time to answer. */
  isSettled(): boolean;
  /** The peers whose endpoints are still coming in. */
  laggards(): ParticipantProxy[];
}

const POLL_MS = 20;

/** The time after an endpoint's creation in which counterparts that already existed may still be discovered. */
export class Settling {
  isDone = false;
  /** The peers whose endpoints had not all come when the time was up. */
  abandoned: readonly ParticipantProxy[] = [];
  readonly #scheduler: Scheduler;
  readonly #progress: DiscoveryProgress;
  readonly #onDone: () => void;
  readonly #timer: Timer;
  /** Undefined while any peer may still turn up. */
  #awaited: ParticipantProxy[] | undefined;
  #giveUpAtMs = Infinity;

  constructor(scheduler: Scheduler, progress: DiscoveryProgress, onDone: () => void) {
    this.#scheduler = scheduler;
    this.#progress = progress;
    this.#onDone = onDone;
    this.#timer = scheduler.timer(() => this.#poll());
    this.#timer.after(ENDPOINT_SETTLE_MS);
  }

  /** The peers that it is waiting for. */
  get laggards(): ParticipantProxy[] {
    return this.#progress.laggards().filter((peer) => this.covers(peer));
  }

  /** Whether an endpoint that this peer announces now may be older than ours. */
  covers(peer: ParticipantProxy): boolean {
    return !this.isDone && !peer.isOwn && (this.#awaited?.includes(peer) ?? true);
  }

  end(): void {
    if (this.isDone) return;
    this.isDone = true;
    this.#awaited = undefined;
    this.#timer.cancel();
    this.#onDone();
  }

  #poll(): void {
    this.#timer.after(POLL_MS);
    if (!this.#progress.isSettled()) return;
    const laggards = this.#progress.laggards();
    this.#awaited = this.#awaited?.filter((peer) => laggards.includes(peer)) ?? laggards;
    this.#giveUpAtMs = Math.min(this.#giveUpAtMs, this.#scheduler.nowMs + SLOW_DISCOVERY_MS);
    if (this.#awaited.length > 0 && this.#scheduler.nowMs < this.#giveUpAtMs) return;
    this.abandoned = this.#awaited;
    this.end();
  }
}
