/** How much had been sent when a HEARTBEAT asked for an answer. */
interface Checkpoint {
  /** The last sample that had been sent whole. */
  readonly sequenceNumber: number;
  /** Part of the next had been sent too. */
  readonly isMidSample: boolean;
  readonly sentBytes: number;
  readonly atMs: number;
}

/** Half of Linux's default socket buffer, for peers that do not announce theirs. */
const DEFAULT_MAX_BYTES = 104 * 1024;
const LARGEST_BYTES = 4 * 1024 * 1024;
const SMALLEST_BYTES = 32 * 1024;
const ROUND_TRIP_SAMPLES = 8;
const ASSUMED_ROUND_TRIP_MS = 10;
/** Node's timers count whole milliseconds. */
const TIMER_SLACK_MS = 1;

/** Limits the bytes in flight to one reader, so that its socket does not overflow, and measures the round trip. */
export class SendWindow {
  /** It grows with acknowledgments and shrinks with loss. */
  sizeBytes: number;
  readonly #minBytes: number;
  readonly #maxBytes: number;
  readonly #checkpoints: Checkpoint[] = [];
  readonly #roundTripsMs: number[] = [];
  #roundTripMs = ASSUMED_ROUND_TRIP_MS;
  #sentBytes = 0;
  #askedBytes = 0;
  #arrivedBytes = 0;
  #hasSeenLoss = false;

  constructor(receiveBufferBytes: number | undefined, maxDatagramBytes: number) {
    // The kernel charges each datagram's bookkeeping to the buffer too, hence the half.
    const usable = receiveBufferBytes === undefined ? DEFAULT_MAX_BYTES : receiveBufferBytes / 2;
    this.#maxBytes = Math.max(Math.min(usable, LARGEST_BYTES), SMALLEST_BYTES);
    this.#minBytes = Math.min(Math.max(SMALLEST_BYTES, maxDatagramBytes * 4), this.#maxBytes);
    this.sizeBytes = this.#minBytes;
  }

  get roomBytes(): number {
    return this.sizeBytes - (this.#sentBytes - this.#arrivedBytes);
  }

  /** Sent since the last checkpoint. */
  get unaskedBytes(): number {
    return this.#sentBytes - this.#askedBytes;
  }

  /** How long an answer may take before it is asked for again. */
  get timeoutMs(): number {
    return this.#roundTripMs * 2 + TIMER_SLACK_MS;
  }

  sent(bytes: number): void {
    this.#sentBytes += bytes;
  }

  asked(sequenceNumber: number, isMidSample: boolean, atMs: number): void {
    if (this.unaskedBytes === 0) return;
    this.#askedBytes = this.#sentBytes;
    this.#checkpoints.push({ sequenceNumber, isMidSample, sentBytes: this.#sentBytes, atMs });
  }

  /** Returns whether anything is now known to have arrived. */
  answered(acknowledged: number, nowMs: number): boolean {
    const checkpoints = this.#checkpoints;
    let passed = 0;
    for (const { sequenceNumber, isMidSample } of checkpoints) {
      if (sequenceNumber + (isMidSample ? 1 : 0) > acknowledged) break;
      passed++;
    }
    // Nothing acknowledges part of a sample, but each answer shows that one more HEARTBEAT was read.
    if (passed === 0 && !this.#isWithinSample(acknowledged)) return false;
    const { sentBytes, atMs } = checkpoints.splice(0, Math.max(passed, 1)).at(-1)!;
    const growth = (sentBytes - this.#arrivedBytes) / (this.#hasSeenLoss ? 8 : 1);
    this.sizeBytes = Math.min(this.sizeBytes + growth, this.#maxBytes);
    this.#arrivedBytes = sentBytes;
    this.measured(nowMs - atMs);
    return true;
  }

  /** Cyclone DDS does not answer while a sample is incomplete, so there silence opens the window too. */
  timedOut(acknowledged: number): void {
    while (this.#isWithinSample(acknowledged)) this.#arrivedBytes = this.#checkpoints.shift()!.sentBytes;
  }

  lost(): void {
    this.#hasSeenLoss = true;
    this.sizeBytes = Math.max(this.sizeBytes * 0.7, this.#minBytes);
  }

  /** The least of the last few counts, since a lost answer makes a round trip look long. */
  measured(roundTripMs: number): void {
    if (this.#roundTripsMs.push(roundTripMs) > ROUND_TRIP_SAMPLES) this.#roundTripsMs.shift();
    this.#roundTripMs = Math.min(...this.#roundTripsMs);
  }

  #isWithinSample(acknowledged: number): boolean {
    const oldest = this.#checkpoints[0];
    return oldest !== undefined && oldest.isMidSample && oldest.sequenceNumber <= acknowledged;
  }
}
