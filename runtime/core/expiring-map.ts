import type { Scheduler, Timer } from "./scheduler.js";

interface Entry<Value> {
  readonly value: Value;
  readonly setAtMs: number;
}

/** Entries leave a fixed time after they were last set, or oldest first when there are too many. */
export class ExpiringMap<Key, Value> {
  readonly #entries = new Map<Key, Entry<Value>>();
  readonly #scheduler: Scheduler;
  readonly #timer: Timer;
  readonly #maxSize: number;
  readonly #onExpired: ((key: Key, value: Value) => void) | undefined;
  #lifetimeMs: number;

  constructor(scheduler: Scheduler, lifetimeMs: number, maxSize: number, onExpired?: (key: Key, value: Value) => void) {
    this.#scheduler = scheduler;
    this.#lifetimeMs = lifetimeMs;
    this.#maxSize = maxSize;
    this.#onExpired = onExpired;
    this.#timer = scheduler.timer(() => this.#expire());
  }

  get size(): number {
    return this.#entries.size;
  }

  set lifetimeMs(lifetimeMs: number) {
    this.#lifetimeMs = lifetimeMs;
    this.#timer.within(0);
  }

  get(key: Key): Value | undefined {
    return this.#entries.get(key)?.value;
  }

  set(key: Key, value: Value): void {
    this.#entries.delete(key);
    this.#entries.set(key, { value, setAtMs: this.#scheduler.nowMs });
    this.#timer.within(this.#entries.size > this.#maxSize ? 0 : this.#lifetimeMs);
  }

  delete(key: Key): void {
    this.#entries.delete(key);
  }

  clear(): void {
    this.#entries.clear();
    this.#timer.cancel();
  }

  #expire(): void {
    for (const [key, { value, setAtMs }] of this.#entries) {
      const dueMs = setAtMs + this.#lifetimeMs;
      const isFresh = dueMs > this.#scheduler.nowMs || setAtMs === this.#scheduler.nowMs;
      if (isFresh && this.#entries.size <= this.#maxSize) return this.#timer.at(dueMs);
      this.#entries.delete(key);
      this.#onExpired?.(key, value);
    }
  }
}
