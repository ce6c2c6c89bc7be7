import { DdsError } from "./errors.js";

/** Longer names get no suggestion: they may be a peer's, and the cost grows with both lengths. */
const MAX_NAME_LENGTH = 256;

/** The candidate that `name` was most likely meant to be, or undefined if none is near. */
export function closestName(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = simplify(name);
  if (wanted.length === 0 || wanted.length > MAX_NAME_LENGTH) return undefined;
  let closest: string | undefined;
  let leastCost = Infinity;
  for (const candidate of candidates) {
    const cost = costOfMistake(wanted, simplify(candidate));
    if (cost < leastCost) [closest, leastCost] = [candidate, cost];
  }
  return closest;
}

/** Refuses the first key of `options` that is not in `known`. `what` names such a key: `"participant option"`. */
export function checkOptionNames(what: string, options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const closest = closestName(unknown, known);
  const hint = closest === undefined ? `The known ones are ${known.join(", ")}.` : `Did you mean "${closest}"?`;
  throw new DdsError("BAD_PARAMETER", `Unknown ${what} ${JSON.stringify(unknown)}. ${hint}`);
}

/** `BEST_EFFORT`, `bestEffort` and `best-effort` are one name. */
function simplify(name: string): string {
  return name.toLowerCase().replace(/[-_ ]/g, "");
}

function costOfMistake(name: string, candidate: string): number {
  if (candidate.length > MAX_NAME_LENGTH) return Infinity;
  const [shorter, longer] = name.length <= candidate.length ? [name, candidate] : [candidate, name];
  // A part left off or added, such as a unit: "deadline" for "deadlineMs".
  if (shorter.length >= 4 && (longer.startsWith(shorter) || longer.endsWith(shorter))) {
    return longer.length - shorter.length;
  }
  const distance = editDistance(name, candidate);
  return distance <= Math.max(1, shorter.length / 3) ? distance : Infinity;
}

/** Insertions, deletions, substitutions and swaps of neighbours count one each. */
export function editDistance(a: string, b: string): number {
  let beforeLast: number[] = [];
  let last = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const substitution = last[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      row.push(Math.min(last[j]! + 1, row[j - 1]! + 1, substitution, swapped ? beforeLast[j - 2]! + 1 : Infinity));
    }
    [beforeLast, last] = [last, row];
  }
  return last[b.length]!;
}
