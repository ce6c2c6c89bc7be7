import type { SourceFile } from "../diagnostics/source-file.js";
import type { Token } from "./token.js";

/** A stretch between braces. A module is one place however often it is reopened. */
interface Place {
  readonly parent: Place | undefined;
  readonly modules: Map<string, Place>;
  readonly inclusions: Map<SourceFile, Inclusion>;
}

/** What including a file came to. */
export interface Inclusion {
  /** The tokens of the file itself, without those of the files that it includes. */
  readonly runs: (readonly Token[])[];
  /** The version of the macros, if including the file left them as they were. */
  steadyVersion?: number;
}

function newPlace(parent?: Place): Place {
  return { parent, modules: new Map(), inclusions: new Map() };
}

/** The preprocessed tokens. It remembers what was included where, since ROS 2's files have no include guards. */
export class Output {
  readonly tokens: Token[] = [];
  #place = newPlace();
  /** Open braces that are not those of modules. */
  #bodyDepth = 0;

  /** The files included so far in the current module. Nothing inside a declaration, where a repeat is meant. */
  get inclusions(): Map<SourceFile, Inclusion> | undefined {
    const last = this.tokens.at(-1);
    const between = !last || last.kind === "pragma" || last.text === ";" || last.text === "{";
    return between && this.#bodyDepth === 0 ? this.#place.inclusions : undefined;
  }

  append(token: Token): void {
    if (token.text === "{") this.#open();
    else if (token.text === "}" && this.#bodyDepth > 0) this.#bodyDepth--;
    else if (token.text === "}") this.#place = this.#place.parent ?? this.#place;
    this.tokens.push(token);
  }

  /** Takes back the tokens from `start` on if they are just those of an earlier inclusion. */
  dropRepeat(start: number, earlier: Inclusion): void {
    let index = start;
    const same = earlier.runs.every((run) => run.every(({ text }) => this.tokens[index++]?.text === text));
    if (same && index === this.tokens.length) this.tokens.length = start;
  }

  #open(): void {
    if (this.#bodyDepth > 0 || this.tokens.at(-2)?.text !== "module") {
      this.#bodyDepth++;
      return;
    }
    const { modules } = this.#place;
    const name = this.tokens.at(-1)!.text;
    if (!modules.has(name)) modules.set(name, newPlace(this.#place));
    this.#place = modules.get(name)!;
  }
}
