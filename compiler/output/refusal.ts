import type { Diagnostic } from "../diagnostics/diagnostic.js";

/** Ends a run, before any file has changed, with errors for the user. */
export class Refusal extends Error {
  readonly diagnostics: readonly Diagnostic[];

  constructor(...diagnostics: Diagnostic[]) {
    super(diagnostics[0]?.message);
    this.diagnostics = diagnostics;
  }
}

export function errorOf(code: string, message: string): Diagnostic {
  return { severity: "error", code, message };
}

/** The errors that `thrown` stands for. A fault of our own is thrown on. */
export function diagnosticsOf(thrown: unknown): readonly Diagnostic[] {
  if (thrown instanceof Refusal) return thrown.diagnostics;
  if (thrown instanceof Error && "syscall" in thrown) return [errorOf("file-system", thrown.message)];
  throw thrown;
}
