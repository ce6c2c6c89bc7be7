import { type Diagnostic, formatDiagnostic } from "../diagnostics/diagnostic.js";

export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  if (diagnostics.length === 0) return;
  console.error(diagnostics.map((one) => (one.location ? "" : "ddsgen: ") + formatDiagnostic(one)).join("\n"));
}
