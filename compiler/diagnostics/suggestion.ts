import { closestName } from "../../runtime/core/suggest.js";

/** A name that differs in length by more than this is another name, not a slip. */
const MAX_LENGTH_DIFFERENCE = 3;

/** The end of a message about a name that may be a misspelling of a candidate. `prefix` is put before that. */
export function didYouMean(name: string, candidates: Iterable<string>, prefix = ""): string {
  const near = [...candidates].filter(({ length }) => Math.abs(length - name.length) <= MAX_LENGTH_DIFFERENCE);
  const closest = closestName(name, near);
  return closest === undefined ? "" : `; did you mean ${prefix}${closest}?`;
}
