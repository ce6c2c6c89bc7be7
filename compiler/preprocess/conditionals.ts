import type { Reporter } from "../diagnostics/reporter.js";
import { conditionHolds, isDefined, type HasInclude } from "./condition.js";
import type { Macros } from "./macros.js";
import type { Directive } from "./token.js";

interface Group {
  readonly opening: Directive;
  active: boolean;
  /** Whether no later branch can be taken. */
  settled: boolean;
  hasElse: boolean;
}

/** The open `#if` groups of one file. */
export class Conditionals {
  readonly #groups: Group[] = [];
  readonly #macros: Macros;
  readonly #hasInclude: HasInclude;
  readonly #reporter: Reporter;

  constructor(macros: Macros, hasInclude: HasInclude, reporter: Reporter) {
    this.#macros = macros;
    this.#hasInclude = hasInclude;
    this.#reporter = reporter;
  }

  /** Whether the text at this point counts. */
  get active(): boolean {
    return this.#groups.at(-1)?.active ?? true;
  }

  /** Follows a directive if it is a conditional one, and says whether it was. */
  follow(directive: Directive): boolean {
    const name = directive.tokens[0]?.text ?? "";
    if (/^if(?:n?def)?$/.test(name)) {
      const active = this.active && this.#holds(directive);
      this.#groups.push({ opening: directive, active, settled: active || !this.active, hasElse: false });
      return true;
    }
    if (!/^(?:elif(?:n?def)?|else|endif)$/.test(name)) return false;
    const group = this.#groups.at(-1);
    if (!group) {
      this.#reporter.error("unbalanced-conditional", `#${name} has no matching #if`, directive.hash);
    } else if (name === "endif") {
      this.#groups.pop();
    } else {
      if (group.hasElse) this.#reporter.error("unbalanced-conditional", `#${name} comes after #else`, directive.hash);
      group.hasElse = name === "else";
      group.active = !group.settled && (group.hasElse || this.#holds(directive));
      group.settled ||= group.active;
    }
    return true;
  }

  /** The end of the file. */
  close(): void {
    for (const { hash, tokens } of this.#groups.map(({ opening }) => opening)) {
      this.#reporter.error("unbalanced-conditional", `#${tokens[0]!.text} has no matching #endif`, hash);
    }
  }

  #holds({ hash, tokens }: Directive): boolean {
    const name = tokens[0]!.text;
    if (name.endsWith("if"))
      return conditionHolds(tokens.slice(1), hash, this.#macros, this.#hasInclude, this.#reporter);
    if (tokens[1]?.kind === "word") return isDefined(tokens[1].text, this.#macros) !== name.endsWith("ndef");
    this.#reporter.error("bad-condition", `#${name} needs a macro name`, tokens[1] ?? hash);
    return false;
  }
}
