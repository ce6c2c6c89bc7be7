import type { Locator } from "../../runtime/core/locator.js";
import { Scheduler } from "../../runtime/core/scheduler.js";
import type { DomainOptions } from "../../runtime/dcps/participant-options.js";
import { Participant } from "../../runtime/dcps/participant.js";
import { GROUP, SimulatedHost, type HostOptions } from "./host.js";
import { Random } from "./random.js";

export interface Datagram {
  from: SimulatedHost;
  to: Locator;
  bytes: Uint8Array;
  atMs: number;
}

export type SimulatedParticipant = Participant & { host: SimulatedHost };

/** Lets every promise job that is ready run. */
const settle = () => new Promise((resolve) => process.nextTick(resolve));

/** A seeded network on virtual time, for real participants. Nothing happens but within `run` and `until`. */
export class SimulatedNetwork {
  readonly scheduler = new Scheduler();
  readonly random: Random;
  readonly hosts = new Set<SimulatedHost>();
  /** The chances that a datagram is dropped and that it comes twice. */
  loss = 0;
  duplication = 0;
  delayMs = 0.2;
  /** Added to the delay at random, which reorders datagrams. */
  jitterMs = 0;
  /** Drops the datagrams for which it is true, for one receiver. */
  drop: ((datagram: Datagram, receiver: SimulatedHost) => boolean) | undefined;
  /** Sees every datagram that is sent. */
  tap: ((datagram: Datagram) => void) | undefined;
  #machines = 0;
  #offsetMs = 0;
  #cuts: SimulatedHost[][] = [];

  constructor(seed = 1) {
    this.random = new Random(seed);
  }

  get nowMs() {
    return this.scheduler.nowMs;
  }

  addHost(options: HostOptions = {}) {
    const machine = ++this.#machines;
    const address = options.address ?? `10.1.${machine >> 8}.${machine & 255}`;
    const taken = [...this.hosts]
      .filter((host) => host.address === address)
      .map((host) => host.network.participantIndex);
    let index = 0;
    while (taken.includes(index)) index++;
    const host = new SimulatedHost(this, address, index, options);
    this.hosts.add(host);
    return host;
  }

  join(options: HostOptions & DomainOptions = {}): SimulatedParticipant {
    const host = this.addHost(options);
    return Object.assign(new Participant(host, options), { host });
  }

  /** Cuts two hosts off from each other, or with `oneWay` only the second from the first. Returns what heals it. */
  partition(a: { host: SimulatedHost }, b: { host: SimulatedHost }, oneWay = false) {
    const cuts = [[a.host, b.host], ...(oneWay ? [] : [[b.host, a.host]])];
    this.#cuts.push(...cuts);
    return () => void (this.#cuts = this.#cuts.filter((cut) => !cuts.includes(cut)));
  }

  after(delayMs: number, task: () => void) {
    // Distinct times keep tasks that are due together in the order that they were added.
    const dueMs = this.nowMs + delayMs + (this.#offsetMs += 1e-7);
    this.scheduler.timer(task).at(dueMs);
  }

  carry(from: SimulatedHost, to: Locator, bytes: Uint8Array) {
    const datagram = { from, to, bytes, atMs: this.nowMs };
    const byMulticast = to.address === GROUP;
    this.tap?.(datagram);
    for (const host of this.hosts) {
      const listens = byMulticast
        ? host.groupPorts.has(to.port)
        : host.address === to.address && host.ports.has(to.port);
      if (!listens || this.#cuts.some(([a, b]) => a === from && b === host) || this.drop?.(datagram, host)) continue;
      const copies = this.random.chance(this.loss) ? 0 : this.random.chance(this.duplication) ? 2 : 1;
      for (let copy = 0; copy < copies; copy++) {
        this.after(this.delayMs + this.random.next() * this.jitterMs, () =>
          host.receive(bytes, from.address, byMulticast),
        );
      }
    }
  }

  async run(durationMs: number) {
    const endMs = this.nowMs + durationMs;
    await settle();
    while (this.scheduler.nextDueMs <= endMs) await this.#step();
    this.scheduler.nowMs = endMs;
  }

  /** Runs until a promise settles or a condition holds, and fails if that takes longer than `limitMs`. */
  async until<Value = void>(goal: Promise<Value> | (() => unknown), limitMs = 60_000): Promise<Value> {
    const endMs = this.nowMs + limitMs;
    let isSettled = false;
    if (goal instanceof Promise) goal.finally(() => (isSettled = true)).catch(() => {});
    await settle();
    while (!(goal instanceof Promise ? isSettled : goal())) {
      if (this.scheduler.nextDueMs > endMs) throw new Error(`Not reached within ${limitMs} ms of virtual time`);
      await this.#step();
    }
    return (goal instanceof Promise ? goal : undefined) as Value;
  }

  #step() {
    const elapsedMs = Math.max(this.scheduler.nextDueMs - this.nowMs, 0);
    this.#offsetMs = Math.max(this.#offsetMs - elapsedMs, 0);
    this.scheduler.nowMs = Math.max(this.nowMs, this.scheduler.nextDueMs);
    this.scheduler.runDue();
    return settle();
  }
}
