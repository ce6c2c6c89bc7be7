// POSIX fnmatch without flags for paths or escapes. Patterns may be a peer's, so none becomes a regular expression.

/** `*`, a literal character, or a test of one character. */
type Token = typeof ANY_RUN | string | ((character: string) => boolean);

const ANY_RUN = Symbol("*");

/** The classes of the POSIX locale, as pairs of first and last character. */
const CLASSES = new Map([
  ["alnum", "09AZaz"],
  ["alpha", "AZaz"],
  ["blank", "  \t\t"],
  ["cntrl", "\x00\x1f\x7f\x7f"],
  ["digit", "09"],
  ["graph", "!~"],
  ["lower", "az"],
  ["print", " ~"],
  ["punct", "!/:@[`{~"],
  ["space", "  \t\r"],
  ["upper", "AZ"],
  ["xdigit", "09AFaf"],
]);

/** A name, ready to be matched as a pattern or against one. */
export interface Pattern {
  readonly characters: readonly string[];
  readonly tokens: readonly Token[];
  readonly hasWildcard: boolean;
}

/** Without `brackets`, `[` is a character like any other. */
export function parsePattern(text: string, brackets: boolean): Pattern {
  const characters = [...text];
  const tokens: Token[] = [];
  // Once one bracket is found unclosed the rest are taken as text, which keeps parsing linear.
  let mayClose = brackets;
  for (let at = 0; at < characters.length; at++) {
    const character = characters[at]!;
    const set = character === "[" && mayClose ? parseSet(characters, at + 1) : undefined;
    if (set !== undefined) {
      tokens.push(set.test);
      at = set.end;
    } else if (character === "*") {
      if (tokens.at(-1) !== ANY_RUN) tokens.push(ANY_RUN);
    } else {
      if (character === "[") mayClose = false;
      tokens.push(character === "?" ? () => true : character);
    }
  }
  return { characters, tokens, hasWildcard: tokens.some((token) => typeof token !== "string") };
}

/** Only the latest `*` is ever retried, so the time is at most the product of the two lengths. */
export function fnmatch({ tokens }: Pattern, { characters }: Pattern): boolean {
  let next = 0;
  let afterRun = -1;
  let runEnd = 0;
  for (let at = 0; at < characters.length;) {
    const token = tokens[next];
    if (token === ANY_RUN) {
      afterRun = ++next;
      runEnd = at;
    } else if (typeof token === "function" ? token(characters[at]!) : token === characters[at]) {
      next++;
      at++;
    } else if (afterRun < 0) {
      return false;
    } else {
      next = afterRun;
      at = ++runEnd;
    }
  }
  return next + (tokens[next] === ANY_RUN ? 1 : 0) === tokens.length;
}

/** Reads from just after `[`. `end` is the place of the closing bracket. */
function parseSet(characters: readonly string[], start: number): { test: Token; end: number } | undefined {
  const negated = characters[start] === "!" || characters[start] === "^";
  const first = negated ? start + 1 : start;
  const bounds: string[] = [];
  for (let at = first; at < characters.length; at++) {
    const character = characters[at]!;
    if (character === "]" && at > first) return { test: inRanges(bounds, negated), end: at };
    const className = character === "[" ? /^\[:([a-z]+):\]/.exec(characters.slice(at, at + 10).join("")) : null;
    if (className !== null) {
      bounds.push(...(CLASSES.get(className[1]!) ?? ""));
      at += className[0].length - 1;
    } else if (characters[at + 1] === "-" && (characters[at + 2] ?? "]") !== "]") {
      at += 2;
      bounds.push(character, characters[at]!);
    } else {
      bounds.push(character, character);
    }
  }
  return undefined;
}

function inRanges(bounds: readonly string[], negated: boolean): (character: string) => boolean {
  const points = bounds.map((bound) => bound.codePointAt(0)!);
  return (character) => {
    const point = character.codePointAt(0)!;
    for (let i = 0; i < points.length; i += 2) {
      if (point >= points[i]! && point <= points[i + 1]!) return !negated;
    }
    return negated;
  };
}
