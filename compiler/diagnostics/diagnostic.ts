/** A place in an input file. */
export interface SourceLocation {
  /** The path by which it was read. */
  readonly file: string;
  /** Counted from 1. */
  readonly line: number;
  /** Counted from 1, in UTF-16 units. */
  readonly column: number;
  /** The whole line, without its ending. */
  readonly lineText: string;
}

/** Something wrong or doubtful in the input. */
export interface Diagnostic {
  /** An error fails the run. */
  readonly severity: "error" | "warning";
  /** Stable and kebab-case, such as `undefined-name`. */
  readonly code: string;
  /** The cause, for people to read. */
  readonly message: string;
  /** Absent if the cause has no place in the input. */
  readonly location?: SourceLocation;
}

const MAX_SHOWN_COLUMNS = 160;
const ELLIPSIS = "...";

// Control characters, line separators and bidirectional overrides: whatever a terminal acts on instead of showing.
function printable(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, "\ufffd");
}

function excerpt({ lineText, column }: SourceLocation): string {
  const latestStart = Math.max(0, lineText.length - MAX_SHOWN_COLUMNS);
  const start = Math.min(Math.max(0, column - 1 - MAX_SHOWN_COLUMNS / 2), latestStart);
  const end = start + MAX_SHOWN_COLUMNS;
  const opening = start > 0 ? ELLIPSIS : "";
  const shown = opening + lineText.slice(start, end) + (end < lineText.length ? ELLIPSIS : "");
  // Tabs stay tabs, so that the caret lines up at any tab width.
  const indent = (opening + lineText.slice(start, column - 1)).replace(/[^\t]/gu, " ");
  return `${printable(shown)}\n${indent}^`;
}

/** `file:line:column: error: message`, then the line and a caret. Safe to print, and without a final newline. */
export function formatDiagnostic({ severity, message, location }: Diagnostic): string {
  const summary = `${severity}: ${printable(message)}`;
  if (!location) return summary;
  return `${printable(location.file)}:${location.line}:${location.column}: ${summary}\n${excerpt(location)}`;
}
