// The annotations of RTI Connext and XTypes 1.1, which are comments that follow what they annotate.

const FLAG = /^(?:key|optional|top[-_]level|nested|external|shared|must_understand|non_serialized|bitset)$/i;
const BARE = /^(?:final|appendable|mutable|autoid|hashid|topic|default_literal|try_construct)$/i;
const ONE_WORD = /^(?:id|extensibility|autoid|bit_?bound|position|value)$/i;
const PARENTHESIZED = /^(?:default|range|min|max|unit|data_representation)$/i;

/** No prose is one of these and a single word, so the word is the argument, however it is spelt. */
const NEEDS_WORD = /^(?:id|extensibility|autoid|bit_?bound)$/i;

/** The rest of its line is code for another compiler to copy. */
const COPY_DIRECTIVE = /^\/\/@copy/;
const NEXT = /[\s/]*@([A-Za-z][\w-]*)(?:\s*(\((?:[^()"]|"[^"]*"|\([^()]*\))*\))|[ \t]+(-?\w+(?:::\w+)*|"[^"]*"))?/y;
const NO_PROSE = /^\s*(?:$|\/\/|@)/;
const MAX_LENGTH = 1000;

/** What a comment holds, if it starts with annotations. */
export interface AnnotationComment {
  /** Respelt in the standard way. Empty for directives that only steer another compiler's output. */
  readonly annotations: readonly string[];
  /** What follows them. */
  readonly prose: string;
  /** Whether it could as well be an ordinary annotation that was commented out. */
  readonly standardSpelling: boolean;
}

/** The parenthesized arguments that a standard annotation has, if it is one. `isLast` if no prose follows the word. */
function argumentsOf(name: string, parenthesized: string | undefined, word = "", isLast: boolean): string | undefined {
  if (![FLAG, BARE, ONE_WORD, PARENTHESIZED].some((names) => names.test(name))) return undefined;
  if (parenthesized !== undefined) return parenthesized;
  if (FLAG.test(name)) return /^(?:true|false)$/i.test(word) ? `(${word})` : "";
  const isArgument = word.startsWith('"')
    ? /^hashid$/i.test(name)
    : (ONE_WORD.test(name) && /^(?:-?\d\w*|[A-Z][A-Z\d_]*|hash|sequential)$/.test(word)) ||
      (NEEDS_WORD.test(name) && word !== "" && isLast);
  return isArgument ? `(${word})` : BARE.test(name) ? "" : undefined;
}

/** Reads a comment such as `//@key //@ID 10`. Other compilers' directives among them are passed over. */
export function readAnnotationComment(comment: string): AnnotationComment | undefined {
  if (!comment.startsWith("//@")) return undefined;
  if (COPY_DIRECTIVE.test(comment)) return { annotations: [], prose: "", standardSpelling: false };
  const head = comment.slice(0, MAX_LENGTH);
  const annotations: string[] = [];
  let standardSpelling = true;
  let end = 0;
  for (let position = 0; ;) {
    NEXT.lastIndex = position;
    const [whole, name, parenthesized, word] = NEXT.exec(head) ?? [];
    if (whole === undefined || name === undefined) break;
    position += whole.length;
    const values = argumentsOf(name, parenthesized, word, NO_PROSE.test(head.slice(position)));
    if (values === undefined) {
      if (/^resolve[-_]name$/.test(name)) end = position;
      // Anything else may be a tag of the documentation, whose text goes on until another `//`.
      else if (!head.slice(position).trimStart().startsWith("//")) break;
      continue;
    }
    annotations.push(`@${name.replace("-", "_")}${values}`);
    if (/[A-Z-]/.test(name) || (word !== undefined && values !== "")) standardSpelling = false;
    end = position -= values === "" ? (word?.length ?? 0) : 0;
  }
  if (end === 0) return undefined;
  return { annotations, prose: comment.slice(end).replace(/^[\s/:,-]+/, ""), standardSpelling };
}

/** Whether a comment that is no annotation looks as if it was meant to mark a key. */
export function resemblesKey(comment: string): boolean {
  return /^\/[/*]+\s*@\s*key\s*(?:\*\/)?$|.\/\/@key\s*$/i.test(comment);
}
