// The lines of a .msg file, read as ROS 2's rosidl_adapter reads them.
import type { Reporter } from "../diagnostics/reporter.js";
import type { Site, SourceFile } from "../diagnostics/source-file.js";
import { dedent } from "../preprocess/doc-text.js";
import { quotedValue } from "../preprocess/literals.js";
import { checkDecoded } from "../preprocess/sources.js";
import type { Name } from "../syntax/tree.js";

/** A field, `type name [default]`, or a constant, `type NAME=value`. */
export interface Line {
  readonly type: Name;
  readonly name: Name;
  readonly isConstant: boolean;
  readonly value: Name | undefined;
  readonly comments: string[];
}

/** A message: a whole .msg file, or one part of a service or action. */
export interface MessageText {
  readonly at: Site;
  readonly comments: string[];
  readonly lines: Line[];
}

const DECLARATION = /^(\S+)\s+([^\s=]+)\s*(=\s*)?(.*)$/ds;
const UNIT = /\[([^,[\]]+)\]/g;

function readLine(code: string, at: Site, reporter: Reporter): Line | undefined {
  checkDecoded(code, at, reporter);
  const match = DECLARATION.exec(code);
  if (!match) return reporter.error("syntax", "expected a type and a name, as in 'int32 count'", at);
  const [type, name, value] = [1, 2, 4].map((group) => ({
    text: match[group]!,
    at: { file: at.file, offset: at.offset + match.indices![group]![0] },
  })) as [Name, Name, Name];
  const isConstant = match[3] !== undefined;
  return { type, name, isConstant, value: isConstant || value.text !== "" ? value : undefined, comments: [] };
}

/** rosidl starts a comment at any `#`. Its peers have the cut value, so we keep to that, but say so. */
function checkCutString({ value }: Line, reporter: Reporter): void {
  if (!value || !/^["']/.test(value.text) || quotedValue(value.text) !== undefined) return;
  reporter.warning("cut-string", "ROS 2 starts a comment at # even inside quotes, so this string ends there", value.at);
}

/** Splits a file at its `---` lines, and gives each comment to the message, field or constant that it is about. */
export function readMessages(file: SourceFile, reporter: Reporter): MessageText[] {
  const messages: MessageText[] = [{ at: { file, offset: 0 }, comments: [], lines: [] }];
  let inHeading = true;
  let waiting: string[] = [];
  let offset = 0;
  for (const raw of file.text.replaceAll("\t", " ").split("\n")) {
    const message = messages.at(-1)!;
    const hash = raw.indexOf("#");
    const code = (hash < 0 ? raw : raw.slice(0, hash)).trim();
    const comment = hash < 0 ? [] : [raw.slice(hash).replace(/^#+/, "").trimEnd()];
    const at = { file, offset: offset + raw.indexOf(code) };
    offset += raw.length + 1;
    inHeading &&= hash === 0;
    if (code === "---") {
      messages.push({ at, comments: [], lines: [] });
      [inHeading, waiting] = [true, []];
    } else if (code !== "") {
      const line = readLine(code, at, reporter);
      if (line) message.lines.push({ ...line, comments: [...waiting, ...comment] });
      if (line && hash >= 0) checkCutString(line, reporter);
      waiting = [];
    } else {
      // An indented comment continues the one of the line above.
      const owner = inHeading ? message.comments : hash === 0 ? waiting : message.lines.at(-1)?.comments;
      owner?.push(...comment);
    }
  }
  return messages;
}

/** The text of comments, and the unit that they give in square brackets if they have just one such. */
export function readComments(comments: readonly string[]): { text: string; unit: string | undefined } {
  let text = comments.join("\n");
  const units = [...text.matchAll(UNIT)];
  const found = units.length === 1 ? units[0] : undefined;
  if (found) {
    // rosidl takes the unit out of the text, unless it starts a later line or spans two.
    const start = text.slice(0, found.index).trimEnd().length;
    const end = found.index + found[0].length;
    if (!text.slice(start, end).includes("\n")) text = text.slice(0, start) + text.slice(end);
  }
  const paragraphs = dedent(text.split("\n"))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n");
  return { text: paragraphs.replace(/^\n+/, "").trimEnd(), unit: found?.[1] };
}
