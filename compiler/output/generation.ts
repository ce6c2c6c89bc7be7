import { scopedName } from "../../runtime/schema/model.js";
import { type Analysis, analyze } from "../analyze.js";
import type { SourceLocation } from "../diagnostics/diagnostic.js";
import { emitDeclarations, emitIndex, type EmittedFile } from "../emit/emit.js";
import type { Inputs } from "./find-inputs.js";
import { loadJavaScript } from "./javascript.js";
import { type OutputFile, TYPESCRIPT } from "./language.js";
import type { Settings } from "./options.js";
import type { RecordedFile, RecordedInput } from "./record.js";
import { SourceNames } from "./source-names.js";

export interface GeneratedFile extends RecordedFile {
  readonly location: SourceLocation;
  /** The TypeScript file, or its JavaScript and its declarations. */
  readonly outputs: readonly OutputFile[];
}

/** What one run makes of its inputs, whatever the output folder holds. */
export interface Generation {
  readonly folderOptions: string;
  readonly wireOptions: string;
  readonly inputs: readonly RecordedInput[];
  /** The folders that were named: an input that has left one is gone for good. */
  readonly inputFolders: readonly string[];
  /** By the path that the file has as TypeScript. */
  readonly files: ReadonlyMap<string, GeneratedFile>;
  readonly names: SourceNames;
  index(module: readonly string[], files: readonly Pick<EmittedFile, "path" | "exports">[]): readonly OutputFile[];
  /** What an IDL file of another run declares today; undefined if it does not compile with this run's options. */
  declaredIn(file: string): ReadonlySet<string> | undefined;
}

export function generate(analysis: Analysis, found: Inputs, settings: Settings): Generation {
  const language = settings.emit === "js" ? loadJavaScript(settings.out) : TYPESCRIPT;
  const emitted = emitDeclarations(analysis.declarations, settings);
  const converted = language.convert(emitted);
  const names = new SourceNames(settings.out);
  const files = new Map<string, GeneratedFile>();
  const filesOfInput = new Map(found.files.map((input) => [input, new Set<string>()]));
  for (const { path, module, exports, declarations } of emitted) {
    const location = analysis.locate(declarations[0]!);
    files.set(path, { module, exports, location, source: names.nameOf(location.file), outputs: converted.get(path)! });
    for (const input of declarations.flatMap((one) => analysis.inputsOf(one))) filesOfInput.get(input)!.add(path);
  }
  const wireOptions = `--default-extensibility ${settings.defaultExtensibility}${settings.ros2 ? " --ros2" : ""}`;
  const format = language.isCommonJs ? " in a CommonJS package" : "";
  const declared = new Map<string, ReadonlySet<string> | undefined>();
  return {
    folderOptions: `--emit ${settings.emit} --import-extension ${settings.importExtension}${format}`,
    wireOptions,
    inputs: [...filesOfInput].map(([input, paths]) => ({ name: names.nameOf(input), wireOptions, files: [...paths] })),
    inputFolders: found.folders,
    files,
    names,
    index: (module, members) => language.convertIndex(emitIndex(module, members, settings)),
    declaredIn(file) {
      if (!declared.has(file)) declared.set(file, ownNamesOf(file, settings, names));
      return declared.get(file);
    },
  };
}

function ownNamesOf(file: string, settings: Settings, names: SourceNames): ReadonlySet<string> | undefined {
  const analysis = analyze([file], settings);
  if (analysis.diagnostics.some(({ severity }) => severity === "error")) return undefined;
  const name = names.nameOf(file);
  const own = analysis.declarations.filter((one) => names.nameOf(analysis.locate(one).file) === name);
  return new Set(own.map(scopedName));
}
