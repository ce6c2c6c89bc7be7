import type { Site } from "../diagnostics/source-file.js";

/** A `pragma` token stands for a whole `#pragma` line; an `other` token is a character that IDL has no use for. */
export type TokenKind = "word" | "number" | "string" | "char" | "punctuation" | "other" | "pragma";

/** A preprocessing token. One that a macro made is placed where the macro was used. */
export interface Token extends Site {
  readonly kind: TokenKind;
  readonly text: string;
  /** Whether white space or a comment comes before it. */
  readonly spaced: boolean;
  notes: Notes | undefined;
  /** A macro's name met inside its own expansion, which C never expands again. */
  readonly painted?: boolean;
  /** What follows `#pragma`. */
  readonly operands?: readonly Token[];
}

/** What the comments around a token say about the declaration that it is part of. */
export interface Notes {
  docBefore?: string | undefined;
  docAfter?: string | undefined;
  readonly annotations: CommentAnnotation[];
  readonly warnings: { readonly at: Site; readonly message: string }[];
}

/** An annotation such as `//@key` or `//@ID 10`. */
export interface CommentAnnotation {
  readonly at: Site;
  /** Respelt as an ordinary annotation: `@ID(10)`. */
  readonly text: string;
}

/** A line that starts with `#`. */
export interface Directive {
  readonly hash: Token;
  /** The directive's name, then its operands. */
  readonly tokens: Token[];
}

/** A file is a series of directives and of the runs of tokens between them. */
export type Section = Directive | Token[];

/** A copy of a token that also has the notes of one that a macro consumed. */
export function withNotes(token: Token, added: Notes | undefined): Token {
  const own = token.notes;
  if (!added || !own) return added ? { ...token, notes: added } : token;
  const annotations = [...own.annotations, ...added.annotations];
  return { ...token, notes: { ...own, ...added, annotations, warnings: [...own.warnings, ...added.warnings] } };
}

/** The tokens as written, with one space wherever there was any. */
export function spell(tokens: readonly Token[]): string {
  return tokens.map(({ text, spaced }, index) => (spaced && index > 0 ? ` ${text}` : text)).join("");
}
