export { type Diagnostic, formatDiagnostic, type SourceLocation } from "./diagnostics/diagnostic.js";
export { compile, type CompileResult } from "./output/compile.js";
export type { CompileOptions } from "./output/options.js";
export { typeFromIdl, type TypeFromIdlOptions } from "./type-from-idl.js";
