/** A file as it is written. The path is relative to the output folder, with `/`. */
export interface OutputFile {
  readonly path: string;
  readonly text: string;
}

/** Turns TypeScript files into what is written for each. */
export interface Language {
  readonly isCommonJs: boolean;
  /** `files` import only each other and the runtime. */
  convert(files: readonly OutputFile[]): ReadonlyMap<string, readonly OutputFile[]>;
  convertIndex(file: OutputFile): readonly OutputFile[];
}

export const TYPESCRIPT: Language = {
  isCommonJs: false,
  convert: (files) => new Map(files.map((file) => [file.path, [file]])),
  convertIndex: (file) => [file],
};
