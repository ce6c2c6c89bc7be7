import fs from "node:fs";
import path from "node:path";
import { LIMITS } from "../diagnostics/limits.js";
import type { Reporter } from "../diagnostics/reporter.js";
import { SourceFile, type Site } from "../diagnostics/source-file.js";
import { scanFile } from "./scanner.js";
import type { Section } from "./token.js";

/** The files of one run. Each is read and scanned once, however many inputs include it and by whatever path. */
export class Sources {
  /** The files read from disk, in order. */
  readonly paths = new Set<string>();
  readonly #reporter: Reporter;
  readonly #byPath = new Map<string, SourceFile | undefined>();
  readonly #byRealPath = new Map<string, SourceFile>();
  readonly #sections = new Map<SourceFile, readonly Section[]>();

  constructor(reporter: Reporter) {
    this.#reporter = reporter;
  }

  /** Lets text stand for the file of that name, in includes too. */
  add(name: string, text: string): SourceFile {
    const file = new SourceFile(name, text);
    this.#byPath.set(path.resolve(name), file);
    return file;
  }

  /** The file at a path, if there is one. One that cannot be read is an error at `from`. */
  find(name: string, from?: Site): SourceFile | undefined {
    const absolute = path.resolve(name);
    if (!this.#byPath.has(absolute)) this.#byPath.set(absolute, this.#read(name, from));
    return this.#byPath.get(absolute);
  }

  /** The first of several paths that has a file. */
  findFirst(names: Iterable<string>, from: Site): SourceFile | undefined {
    for (const name of names) {
      const file = this.find(name, from);
      if (file) return file;
    }
    return undefined;
  }

  sectionsOf(file: SourceFile): readonly Section[] {
    let sections = this.#sections.get(file);
    if (!sections) this.#sections.set(file, (sections = scanFile(file, this.#reporter)));
    return sections;
  }

  #read(name: string, from: Site | undefined): SourceFile | undefined {
    if (!fs.existsSync(name)) return undefined;
    try {
      const status = fs.statSync(name);
      if (!status.isFile()) return undefined;
      const realPath = fs.realpathSync.native(name);
      let file = this.#byRealPath.get(realPath);
      if (file) return file;
      this.paths.add(name);
      if (status.size > LIMITS.fileBytes) throw new Error(`it is larger than ${LIMITS.fileBytes / 2 ** 20} MiB`);
      this.#byRealPath.set(realPath, (file = new SourceFile(name, fs.readFileSync(name, "utf8"))));
      return file;
    } catch (error) {
      return this.#reporter.abandon("unreadable-file", `cannot read ${name}: ${(error as Error).message}`, from);
    }
  }
}

/** Refuses text outside comments that was not UTF-8. UTF-16 without a byte order mark shows as NULs. */
export function checkDecoded(text: string, at: Site, reporter: Reporter): void {
  if (!text.includes("\ufffd") && !text.includes("\0")) return;
  reporter.abandon("not-utf8", "this is not UTF-8 text; save the file as UTF-8", at);
}

/** The path of `name` seen from a folder. As in the file system, `..` leaves the folder that a link leads to. */
export function pathFrom(folder: string, name: string): string {
  const plain = path.join(folder, name);
  if (!name.startsWith("../") || !fs.existsSync(folder)) return plain;
  const physical = path.join(fs.realpathSync.native(folder), name);
  return physical !== path.resolve(plain) && fs.existsSync(physical) ? physical : plain;
}
