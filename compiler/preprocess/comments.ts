import type { Site } from "../diagnostics/source-file.js";
import { readAnnotationComment, resemblesKey, type AnnotationComment } from "./comment-annotations.js";
import { docText } from "./doc-text.js";
import type { Notes, Token } from "./token.js";

interface Placed {
  /** The line breaks in the white space before it. */
  readonly breaks: number;
  /** Its column, if it starts a line. */
  readonly indent: number;
}

/** A comment with its markers. */
export interface Comment extends Placed {
  readonly text: string;
  readonly at: Site;
}

/** What stands in for the next token before a directive and at the end of the file. */
const FAR_AWAY: Placed = { breaks: 2, indent: 0 };
const POINTS_BACK = /^\/(?:\/[/!]|\*[*!])</;
const CLOSERS = new Set([",", ";", "}", ")"]);

function notesOf(token: Token): Notes {
  return (token.notes ??= { annotations: [], warnings: [] });
}

/** Is shown a file's comments and tokens in order, and decides which token each comment is about. */
export class CommentReader {
  #comments: Comment[] = [];
  #previous: Token | undefined;
  #previousIndent = 0;
  /** Set where a body's first `//@key` stands above its member, since the others then do too. */
  #keysAbove = false;

  comment(comment: Comment): void {
    this.#comments.push(comment);
  }

  token(token: Token, breaks: number, indent: number): void {
    if (this.#comments.length > 0) this.#distribute(token, { breaks, indent });
    if (breaks > 0) this.#previousIndent = indent;
    if (token.text === "}") this.#keysAbove = false;
    this.#previous = token;
  }

  /** A directive or the end of the file: comments do not reach across. */
  interrupt(): void {
    this.#distribute(undefined, FAR_AWAY);
    this.#previous = undefined;
  }

  #distribute(next: Token | undefined, place: Placed): void {
    const comments = this.#comments;
    this.#comments = [];
    const trailingEnd = this.#countTrailing(comments, next, place);
    let leadingStart = comments.length;
    while (leadingStart > trailingEnd && (comments[leadingStart] ?? place).breaks < 2) leadingStart--;
    if (!next || CLOSERS.has(next.text)) leadingStart = comments.length;

    const before: string[] = [];
    const after: string[] = [];
    let adjoinsPrevious = true;
    comments.forEach((comment, index) => {
      adjoinsPrevious &&= comment.breaks < 2;
      const trails = index < trailingEnd;
      const leads = index >= leadingStart;
      const below = trails || (adjoinsPrevious && !leads && this.#previous?.text !== "{");
      const prose = this.#read(comment, trails, below, leads ? next : undefined);
      if (prose !== undefined && (trails || leads)) (trails ? after : before).push(prose);
    });
    if (this.#previous && after.length > 0) notesOf(this.#previous).docAfter = docText(after);
    if (next && before.length > 0) notesOf(next).docBefore = docText(before);
  }

  /** Those on the previous token's line, and those below them that are indented to continue them. */
  #countTrailing(comments: readonly Comment[], next: Token | undefined, place: Placed): number {
    if (!this.#previous) return 0;
    const margin = Math.max(this.#previousIndent, place.indent);
    const opensNext = next !== undefined && !CLOSERS.has(next.text) && place.breaks === 0;
    const count = comments.findIndex(({ text, breaks, indent }, index) => {
      if (POINTS_BACK.test(text)) return breaks > 1;
      if (opensNext && index === comments.length - 1) return true;
      return breaks > 1 || (breaks === 1 && (indent <= margin || this.#previous?.text === "{"));
    });
    return count < 0 ? comments.length : count;
  }

  /** Attaches a comment's annotations, and returns what is left of it as documentation. */
  #read(comment: Comment, trails: boolean, below: boolean, next: Token | undefined): string | undefined {
    const found = readAnnotationComment(comment.text);
    if (!found) {
      if (!resemblesKey(comment.text)) return comment.text;
      this.#warn(comment, next, "this comment does not mark a key; only a comment that starts with //@key does");
      return undefined;
    }
    // A whole declaration that was commented out, annotation and all.
    if (!trails && /[;{]/.test(found.prose)) return undefined;
    const target = below ? this.#previous : this.#targetOfStray(comment, found, next);
    if (target) for (const text of found.annotations) notesOf(target).annotations.push({ at: comment.at, text });
    return found.prose === "" ? undefined : `// ${found.prose}`;
  }

  /** An annotation on a line of its own may be meant for the line above or below, or be commented out. */
  #targetOfStray(comment: Comment, found: AnnotationComment, next: Token | undefined): Token | undefined {
    const first = !this.#previous || this.#previous.text === "{";
    if (found.annotations.some((text) => /^@key\b/i.test(text))) {
      this.#keysAbove ||= first;
      const [target, side] = this.#keysAbove && next ? [next, "below"] : [this.#previous, "above"];
      this.#warn(comment, next, `//@key belongs on its member's line; it is taken to mark the member ${side} it`);
      return target;
    }
    if (found.annotations.length === 0 || (!found.standardSpelling && !first)) return this.#previous;
    this.#warn(comment, next, "this annotation is taken as commented out; to count, it must follow what it annotates");
    return undefined;
  }

  #warn({ at }: Comment, next: Token | undefined, message: string): void {
    const token = next ?? this.#previous;
    if (token) notesOf(token).warnings.push({ at, message });
  }
}
