import type { Declaration, Extensibility } from "../runtime/schema/model.js";
import type { Diagnostic, SourceLocation } from "./diagnostics/diagnostic.js";

/** The path of a file, or text that stands for a file of that name. */
export type Input = string | { readonly name: string; readonly text: string };

/** How to read the inputs. */
export interface AnalyzeOptions {
  readonly include?: readonly string[];
  readonly define?: Readonly<Record<string, string>>;
  readonly defaultExtensibility?: Extensibility;
  readonly strict?: boolean;
}

/** What the inputs declare, and what is wrong with them. */
export interface Analysis {
  readonly declarations: readonly Declaration[];
  readonly diagnostics: readonly Diagnostic[];
  readonly files: readonly string[];
  locate(declaration: Declaration): SourceLocation;
  inputsOf(declaration: Declaration): readonly string[];
}

/** Reads IDL files into the resolved model. */
export declare function analyze(inputs: readonly Input[], options?: AnalyzeOptions): Analysis;
