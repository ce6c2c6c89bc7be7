import type { SourceLocation } from "./diagnostic.js";

/** A place in a file, cheap enough for every token to be one. */
export interface Site {
  readonly file: SourceFile;
  readonly offset: number;
}

/** The text of a file, without a byte order mark and with every line ending as `\n`. */
export class SourceFile {
  /** Its path, as diagnostics show it. */
  readonly name: string;
  readonly text: string;
  #lineStarts: number[] | undefined;

  constructor(name: string, text: string) {
    this.name = name;
    this.text = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  }

  /** The line and column of an offset into `text`. */
  locate(offset: number): SourceLocation {
    const starts = (this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)]);
    let line = 0;
    for (let last = starts.length - 1; line < last;) {
      const middle = (line + last + 1) >> 1;
      if (starts[middle]! <= offset) line = middle;
      else last = middle - 1;
    }
    const start = starts[line]!;
    const end = (starts[line + 1] ?? this.text.length + 1) - 1;
    return { file: this.name, line: line + 1, column: offset - start + 1, lineText: this.text.slice(start, end) };
  }
}

/** Names `site` in a message about `from`: "on line 3", or "at other.idl:3". */
export function describeSite(site: Site, from: Site): string {
  const { file, line } = site.file.locate(site.offset);
  return site.file === from.file ? `on line ${line}` : `at ${file}:${line}`;
}
