import type { CacheChange } from "./cache-change.js";

/** Changes in order of sequence number, with holes where some were removed. */
export class ChangeLog {
  size = 0;
  /** Removed changes stay as markers until they outnumber the rest. */
  #changes: CacheChange[] = [];
  #head = 0;

  get oldest(): CacheChange | undefined {
    return this.size === 0 ? undefined : this.#changes[this.#head];
  }

  push(change: CacheChange): void {
    this.#changes.push(change);
    this.size++;
  }

  remove(change: CacheChange): void {
    const changes = this.#changes;
    change.isRemoved = true;
    this.size--;
    while (this.#head < changes.length && changes[this.#head]!.isRemoved) this.#head++;
    if (changes.length > this.size * 2 + 32) {
      this.#changes = changes.filter((kept) => !kept.isRemoved);
      this.#head = 0;
    }
  }

  /** The first change at or after a sequence number. */
  from(sequenceNumber: number): CacheChange | undefined {
    const changes = this.#changes;
    if (this.size === 0) return undefined;
    // Holes only move a change toward the end, so this is its place or below it; without holes it is exact.
    let low = Math.max(this.#head, changes.length - 1 - (changes[changes.length - 1]!.sequenceNumber - sequenceNumber));
    if (low >= changes.length) return undefined;
    if (changes[low]!.sequenceNumber < sequenceNumber) {
      for (let high = changes.length; low < high;) {
        const middle = (low + high) >>> 1;
        if (changes[middle]!.sequenceNumber < sequenceNumber) low = middle + 1;
        else high = middle;
      }
    }
    while (low < changes.length && changes[low]!.isRemoved) low++;
    return low < changes.length ? changes[low] : undefined;
  }
}
