const MAX_LISTED_NAMES = 8;

/** What a message says that a name must be. */
export function oneOf(names: readonly string[], summary: string): string {
  return `one of ${names.length > MAX_LISTED_NAMES ? summary : names.join(", ")}`;
}
