import type { Scheduler, Timer } from "./scheduler.js";

/** Entries are a list by age. Moving a key to the end of a `Map` instead would slow V8's look-ups of it. */
interface Entry<Key, Value> {
  readonly key: Key;
  value: Value;
  setAtMs: number;
  older: Entry<Key, Value> | undefined;
  newer: Entry<Key, Value> | undefined;
}

/** Entries leave a fixed time after they were last set, or oldest first when there are too many. */
export class ExpiringMap<Key, Value> {
  readonly #entries = new Map<Key, Entry<Key, Value>>();
  readonly #scheduler: Scheduler;
  readonly #timer: Timer;
  readonly #maxSize: number;
  readonly #onExpired: ((key: Key, value: Value) => void) | undefined;
  #oldest: Entry<Key, Value> | undefined;
  #newest: Entry<Key, Value> | undefined;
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
    let entry = this.#entries.get(key);
    if (entry) this.#unlink(entry);
    else this.#entries.set(key, (entry = { key, value, setAtMs: 0, older: undefined, newer: undefined }));
    entry.value = value;
    entry.setAtMs = this.#scheduler.nowMs;
    entry.older = this.#newest;
    if (this.#newest) this.#newest.newer = entry;
    else this.#oldest = entry;
    this.#newest = entry;
    this.#timer.within(this.#entries.size > this.#maxSize ? 0 : this.#lifetimeMs);
  }

  delete(key: Key): void {
    const entry = this.#entries.get(key);
    if (entry) this.#unlink(entry);
    this.#entries.delete(key);
  }

  clear(): void {
    this.#entries.clear();
    this.#oldest = this.#newest = undefined;
    this.#timer.cancel();
  }

  #unlink(entry: Entry<Key, Value>): void {
    const { older, newer } = entry;
    if (older) older.newer = newer;
    else this.#oldest = newer;
    if (newer) newer.older = older;
    else this.#newest = older;
    entry.newer = undefined;
  }

  #expire(): void {
    while (this.#oldest) {
      const { key, value, setAtMs } = this.#oldest;
      const dueMs = setAtMs + this.#lifetimeMs;
      const isFresh = dueMs > this.#scheduler.nowMs || setAtMs === this.#scheduler.nowMs;
      if (isFresh && this.#entries.size <= this.#maxSize) return this.#timer.at(dueMs);
      this.delete(key);
      this.#onExpired?.(key, value);
    }
  }
}
