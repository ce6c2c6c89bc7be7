/** The wire holds seconds in 31 bits, and the largest value stands for infinity. */
export const INFINITE_SECONDS = 0x7fffffff;

/** A duration as peers hold it: whole seconds and nanoseconds. Undefined for 68 years or more, which is infinite. */
export function splitDuration(durationMs: number): { seconds: number; nanoseconds: number } | undefined {
  let seconds = Math.floor(durationMs / 1000);
  let nanoseconds = Math.round((durationMs - seconds * 1000) * 1e6);
  if (nanoseconds === 1e9) [seconds, nanoseconds] = [seconds + 1, 0];
  return seconds < INFINITE_SECONDS ? { seconds, nanoseconds } : undefined;
}

/** The inverse of {@link splitDuration}, in milliseconds. */
export function joinDuration(seconds: number, nanoseconds: number): number {
  return seconds * 1000 + nanoseconds / 1e6;
}

/** The value that a peer reads when `durationMs` is announced. */
export function announcedDurationMs(durationMs: number): number {
  const parts = splitDuration(durationMs);
  return parts === undefined ? Infinity : joinDuration(parts.seconds, parts.nanoseconds);
}
