import { LIMITS } from "../diagnostics/limits.js";
import type { Reporter } from "../diagnostics/reporter.js";
import { SourceFile, type Site } from "../diagnostics/source-file.js";
import { didYouMean } from "../diagnostics/suggestion.js";
import { Conditionals } from "./conditionals.js";
import { readHeader } from "./includes.js";
import { Macros } from "./macros.js";
import { Output, type Inclusion } from "./output.js";
import { scanText } from "./scanner.js";
import { checkDecoded, type Sources } from "./sources.js";
import { spell, withNotes, type Directive, type Token } from "./token.js";

/** The `-I` and `-D` options. */
export interface PreprocessOptions {
  readonly include?: readonly string[] | undefined;
  readonly define?: Readonly<Record<string, string>> | undefined;
}

const DIRECTIVES = "include define undef if ifdef ifndef elif else endif pragma error warning".split(" ");

class Preprocessor {
  readonly output = new Output();
  readonly #sources: Sources;
  readonly #reporter: Reporter;
  readonly #folders: readonly string[];
  readonly #macros: Macros;
  readonly #once = new Set<SourceFile>();
  readonly #visited = new Set<SourceFile>();
  /** The files being read, each with the version of the macros when it was opened. */
  readonly #open: { file: SourceFile; version: number }[] = [];
  #inclusionCount = 0;

  constructor(sources: Sources, { include = [], define = {} }: PreprocessOptions, reporter: Reporter) {
    this.#sources = sources;
    this.#reporter = reporter;
    this.#folders = include;
    this.#macros = new Macros(reporter);
    for (const [name, value] of Object.entries({ __DDSGEN__: "1", ...define })) {
      const at = { file: new SourceFile("<command line>", `-D${name}=${value}`), offset: 0 };
      this.#macros.define(scanText(`${name} ${value}`, at), at);
    }
  }

  read(file: SourceFile): Inclusion {
    const inclusion: Inclusion = { runs: [] };
    const version = this.#macros.version;
    const conditionals = new Conditionals(this.#macros, (operand, at) => this.#hasInclude(operand, at), this.#reporter);
    const repeated = this.#visited.has(file);
    this.#visited.add(file);
    this.#open.push({ file, version });
    for (const section of this.#sources.sectionsOf(file)) {
      if (Array.isArray(section)) {
        if (!conditionals.active) continue;
        if (repeated) this.#macros.charge(section.length, section[0]!);
        this.#emit(this.#obeyPragmaOperators(this.#macros.expand(section)), inclusion);
      } else {
        // Passing over a guarded file again is next to free, and happens a lot.
        if (repeated) this.#macros.charge(conditionals.active ? section.tokens.length : 0.01, section.hash);
        if (!conditionals.follow(section) && conditionals.active) this.#obey(section, inclusion);
      }
    }
    conditionals.close();
    this.#open.pop();
    if (this.#macros.version === version) inclusion.steadyVersion = version;
    return inclusion;
  }

  #emit(run: readonly Token[], inclusion: Inclusion): void {
    inclusion.runs.push(run);
    for (const token of run) {
      if (token.kind !== "word" && token.kind !== "punctuation") checkDecoded(token.text, token, this.#reporter);
      this.output.append(token);
    }
    if (this.output.tokens.length > LIMITS.tokens) {
      this.#reporter.abandon("limit", `the input has more than ${LIMITS.tokens} tokens`, run[0]);
    }
  }

  #obey({ hash, tokens }: Directive, inclusion: Inclusion): void {
    const [name, ...operands] = tokens;
    // Line markers of other preprocessors are passed over: diagnostics point into the file as it is.
    if (!name || name.kind === "number" || name.text === "line" || name.text === "ident") return;
    switch (name.text) {
      case "include":
        return this.#include(operands, hash);
      case "define":
        return this.#macros.define(operands, hash);
      case "undef":
        if (operands[0]?.kind === "word") return this.#macros.undefine(operands[0].text);
        return this.#reporter.error("bad-directive", "#undef needs a macro name", hash);
      case "pragma":
        return this.#emit([this.#pragma(operands, hash)], inclusion);
      case "error":
        return this.#reporter.error("error-directive", `#${spell(tokens)}`, hash);
      case "warning":
        return this.#reporter.warning("warning-directive", `#${spell(tokens)}`, hash);
    }
    checkDecoded(spell(tokens), name, this.#reporter);
    const message = `unknown directive #${name.text}${didYouMean(name.text, DIRECTIVES, "#")}`;
    this.#reporter.error("bad-directive", message, name);
  }

  /** Obeys `once`. The others are for the parser. */
  #pragma(operands: readonly Token[], at: Token): Token {
    if (operands[0]?.text === "once") this.#once.add(at.file);
    return { ...at, kind: "pragma", text: `#${spell(operands)}`, operands };
  }

  /** C99 6.10.9: `_Pragma("...")` is a `#pragma` that a macro can make. Otherwise `_Pragma` is a name in IDL. */
  #obeyPragmaOperators(run: readonly Token[]): readonly Token[] {
    if (!run.some(({ text }) => text === "_Pragma")) return run;
    const output: Token[] = [];
    for (let index = 0; index < run.length; index++) {
      const token = run[index]!;
      const [opening, string, closing] = run.slice(index + 1, index + 4);
      if (token.text === "_Pragma" && opening?.text === "(" && string?.kind === "string" && closing?.text === ")") {
        const text = string.text.replace(/^L?"|"$|\\(["\\])/g, "$1");
        output.push(withNotes(this.#pragma(scanText(text, token), token), closing.notes));
        index += 3;
      } else {
        output.push(token);
      }
    }
    return output;
  }

  #include(operands: readonly Token[], hash: Token): void {
    const at = operands[0] ?? hash;
    const written = spell(/^["<]/.test(at.text) ? operands : this.#macros.expand(operands));
    checkDecoded(written, at, this.#reporter);
    const header = readHeader(written, hash, this.#folders);
    if (!header) return this.#reporter.error("bad-directive", '#include needs "file" or <file>', at);

    const { name, candidates } = header;
    const file = this.#sources.findFirst(candidates, at);
    if (!file) {
      const message = `${name} cannot be found; tried ${[...new Set(candidates)].join(", ")}. Add its folder with -I`;
      return this.#reporter.error("include-not-found", message, at);
    }
    if (this.#once.has(file)) return;

    const { inclusions } = this.output;
    const earlier = inclusions?.get(file);
    if (earlier?.steadyVersion === this.#macros.version) return;
    this.#checkDepth(file, at);
    const start = this.output.tokens.length;
    const inclusion = this.read(file);
    if (earlier && inclusions === this.output.inclusions) this.output.dropRepeat(start, earlier);
    inclusions?.set(file, inclusion);
  }

  #hasInclude(operand: readonly Token[], at: Site): boolean | undefined {
    const header = readHeader(spell(operand), at, this.#folders);
    return header && this.#sources.findFirst(header.candidates, at) !== undefined;
  }

  #checkDepth(file: SourceFile, at: Site): void {
    if (this.#open.some((open) => open.file === file && open.version === this.#macros.version)) {
      this.#reporter.abandon("include-cycle", `${file.name} includes itself without end; give it an include guard`, at);
    }
    if (this.#open.length > LIMITS.includeDepth) {
      this.#reporter.abandon("limit", `includes are nested more than ${LIMITS.includeDepth} deep`, at);
    }
    if (++this.#inclusionCount > LIMITS.inclusions) {
      this.#reporter.abandon("limit", `one input includes files more than ${LIMITS.inclusions} times`, at);
    }
  }
}

/** The tokens of one input, with its includes read, its conditionals decided and its macros expanded. */
export function preprocess(
  file: SourceFile,
  sources: Sources,
  options: PreprocessOptions,
  reporter: Reporter,
): Token[] {
  const preprocessor = new Preprocessor(sources, options, reporter);
  preprocessor.read(file);
  return preprocessor.output.tokens;
}
