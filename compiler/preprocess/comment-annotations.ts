// The annotations of RTI Connext and XTypes 1.1, which are comments that follow what they annotate.

const FLAG = /^(?:key|optional|top[-_]level|nested|external|shared|must_understand|non_serialized)$/i;
const BARE = /^(?:final|appendable|mutable|autoid|hashid|topic|default_literal|try_construct)$/i;
const ONE_WORD = /^(?:id|extensibility|autoid|bit_?bound|position|value)$/i;
const PARENTHESIZED = /^(?:default|range|min|max|unit|data_representation)$/i;

const CODE_DIRECTIVE = /^\/\/@(?:copy|resolve[-_]name)/;
const NEXT = /[\s/]*@([A-Za-z][\w-]*)(?:\s*(\((?:[^()"]|"[^"]*"|\([^()]*\))*\))|[ \t]+(-?\w+))?/y;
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

/** The parenthesized arguments that an annotation has, if it is one at all. */
function argumentsOf(name: string, parenthesized: string | undefined, word: string | undefined): string | undefined {
  if (![FLAG, BARE, ONE_WORD, PARENTHESIZED].some((names) => names.test(name))) return undefined;
  if (parenthesized !== undefined) return parenthesized;
  if (FLAG.test(name)) return /^(?:true|false)$/i.test(word ?? "") ? `(${word})` : "";
  if (ONE_WORD.test(name) && /^(?:-?\d\w*|[A-Z][A-Z\d_]*|hash|sequential)$/.test(word ?? "")) return `(${word})`;
  return BARE.test(name) ? "" : undefined;
}

/** Reads a comment such as `//@key //@ID 10`. */
export function readAnnotationComment(comment: string): AnnotationComment | undefined {
  if (!comment.startsWith("//@")) return undefined;
  if (CODE_DIRECTIVE.test(comment)) return { annotations: [], prose: "", standardSpelling: false };
  const head = comment.slice(0, MAX_LENGTH);
  const annotations: string[] = [];
  let standardSpelling = true;
  let end = 0;
  for (;;) {
    NEXT.lastIndex = end;
    const [whole, name, parenthesized, word] = NEXT.exec(head) ?? [];
    const values = name === undefined ? undefined : argumentsOf(name, parenthesized, word);
    if (whole === undefined || name === undefined || values === undefined) break;
    annotations.push(`@${name.replace("-", "_")}${values}`);
    if (/[A-Z-]/.test(name) || (word !== undefined && values !== "")) standardSpelling = false;
    end += values === "" && word !== undefined ? whole.length - word.length : whole.length;
  }
  if (annotations.length === 0) return undefined;
  return { annotations, prose: comment.slice(end).replace(/^[\s/:,-]+/, ""), standardSpelling };
}

/** Whether a comment that is no annotation looks as if it was meant to mark a key. */
export function resemblesKey(comment: string): boolean {
  return /^\/[/*]+\s*@key\s*(?:\*\/)?$|.\/\/@key\s*$/i.test(comment);
}
