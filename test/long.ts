/** Set by `npm run test:long`, under which tests that repeat a scenario do so the full number of times. */
export const IS_LONG = process.env.DDSGEN_LONG === "1";

export function runs(usually: number, inLongRun: number): number {
  return IS_LONG ? inLongRun : usually;
}
