/** A source timestamp: Unix time in two small integers, since a bigint a sample costs too much. */
export interface Timestamp {
  seconds: number;
  nanoseconds: number;
}

/** To the microsecond, which is all that a double holds. An odd nanosecond would also be a ping to ddsperf. */
export function setTimestamp(target: Timestamp, unixMs: number): void {
  target.seconds = Math.floor(unixMs / 1000);
  target.nanoseconds = (((unixMs - target.seconds * 1000) * 1000) | 0) * 1000;
}

export function unixMsOf({ seconds, nanoseconds }: Timestamp): number {
  return seconds * 1000 + nanoseconds / 1e6;
}

export function compareTimestamps(a: Timestamp, b: Timestamp): number {
  return a.seconds - b.seconds || a.nanoseconds - b.nanoseconds;
}
