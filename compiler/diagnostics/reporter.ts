import type { Diagnostic } from "./diagnostic.js";
import { LIMITS } from "./limits.js";
import type { Site } from "./source-file.js";

const MAX_MESSAGE_LENGTH = 1000;

/** Unwinds to `Reporter.attempt` once the cause has been reported. */
class Abandoned extends Error {}

/** Collects the diagnostics of one run. A fault in a file that several inputs include is reported once. */
export class Reporter {
  readonly diagnostics: Diagnostic[] = [];
  /** Counts repeats too, so that a step can tell whether it failed. */
  failures = 0;
  #errors = 0;
  readonly #seen = new Set<string>();

  /** Whether so many errors were reported that the run should end. */
  get full(): boolean {
    return this.#errors >= LIMITS.errors;
  }

  /** Returns `undefined`, which throughout the front end stands for "failed, and already reported". */
  error(code: string, message: string, at?: Site): undefined {
    this.failures++;
    if (this.#add("error", code, message, at)) this.#errors++;
    if (!this.full) return undefined;
    this.#add("error", "too-many-errors", `stopped after ${LIMITS.errors} errors`, undefined);
    throw new Abandoned();
  }

  warning(code: string, message: string, at: Site): undefined {
    this.#add("warning", code, message, at);
    return undefined;
  }

  /** Reports an error after which nothing more can be learned from the current input. */
  abandon(code: string, message: string, at?: Site): never {
    this.error(code, message, at);
    throw new Abandoned();
  }

  /** Runs `step` until it ends or is abandoned. */
  attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      if (!(error instanceof Abandoned)) throw error;
    }
  }

  /** Reports an extension that `--strict` refuses. */
  beyondIdl(message: string, at: Site): void {
    this.error("beyond-idl", `${message} (refused by --strict)`, at);
  }

  #add(severity: Diagnostic["severity"], code: string, text: string, at: Site | undefined): boolean {
    const message = text.length > MAX_MESSAGE_LENGTH ? `${text.slice(0, MAX_MESSAGE_LENGTH)}...` : text;
    const identity = `${at?.file.name}:${at?.offset}:${message}`;
    if (this.#seen.has(identity)) return false;
    this.#seen.add(identity);
    this.diagnostics.push({ severity, code, message, ...(at && { location: at.file.locate(at.offset) }) });
    return true;
  }
}
