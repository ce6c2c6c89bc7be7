const NOT_DOCUMENTATION =
  /copyright\b.{0,40}(?:\d{4}|\(c\))|\(c\) *\d{4}|\u00a9|spdx-license|all rights reserved|licensed under|[@\\]file\b/i;
const RULE = /^\s*(?:[-=*/#_~+]{3,}|@[{}])$/;

/** Removes the indentation that all lines with text have in common. */
export function dedent(lines: readonly string[]): string[] {
  let margin = Infinity;
  for (const line of lines) if (line.trim() !== "") margin = Math.min(margin, line.length - line.trimStart().length);
  return lines.map((line) => (line.trim() === "" ? "" : line.slice(margin)));
}

function withoutClosingStars(text: string): string {
  let end = text.length;
  while (text[end - 1] === "*") end--;
  return text.slice(0, end);
}

function linesOf(comment: string): string[] {
  if (comment.startsWith("//")) return [comment.replace(/^\/+!?<?/, "")];
  const body = withoutClosingStars(comment.slice(2, -2)).replace(/^\**!?<?/, "");
  const [first = "", ...rest] = body.split("\n");
  const starred = rest.every((line) => /^\s*(?:\*|$)/.test(line));
  return [first.trimStart(), ...dedent(starred ? rest.map((line) => line.replace(/^\s*\*+/, "")) : rest)];
}

/** The text of adjacent comments without markers and ruled lines, or nothing if they are a licence banner. */
export function docText(comments: readonly string[]): string | undefined {
  // Line comments form one paragraph, and each block comment its own.
  const paragraphs: string[][] = [];
  comments.forEach((comment, index) => {
    const continues = comment.startsWith("//") && comments[index - 1]?.startsWith("//");
    if (continues) paragraphs.at(-1)!.push(comment);
    else paragraphs.push([comment]);
  });
  const texts = paragraphs.map((paragraph) => {
    const lines = paragraph.flatMap(linesOf).map((line) => line.trimEnd());
    return dedent(lines.filter((line) => !RULE.test(line)))
      .join("\n")
      .trim();
  });
  return texts.filter((text) => text !== "" && !NOT_DOCUMENTATION.test(text)).join("\n") || undefined;
}
