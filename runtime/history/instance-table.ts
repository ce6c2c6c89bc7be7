import { REMEMBERED_INSTANCES } from "../core/limits.js";
import type { InstanceId } from "../types/codec.js";

interface Instance {
  readonly id: InstanceId;
  /** Samples held. */
  readonly count: number;
}

/** Instances by key. It stays bounded when keys never repeat, by forgetting the oldest that hold no samples. */
export class InstanceTable<Entry extends Instance> extends Map<InstanceId, Entry> {
  readonly #forget: (instance: Entry) => void;
  #sweepAtSize = REMEMBERED_INSTANCES;

  /** `forget` must delete the instance. */
  constructor(forget: (instance: Entry) => void) {
    super();
    this.#forget = forget;
  }

  add(instance: Entry): void {
    if (this.size >= this.#sweepAtSize) {
      for (const old of this.values()) {
        if (this.size <= REMEMBERED_INSTANCES * 0.75) break;
        if (old.count === 0) this.#forget(old);
      }
      this.#sweepAtSize = Math.max(REMEMBERED_INSTANCES, this.size * 1.25);
    }
    this.set(instance.id, instance);
  }
}
