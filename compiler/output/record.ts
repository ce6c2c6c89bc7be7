// The record lets separate runs into one folder add up: it says which input needs which generated files.
// It is checked in and merged with the output, so nothing in it is trusted.
import type { EmittedFile } from "../emit/emit.js";

export const RECORD_NAME = ".ddsgen.json";
const FORMAT = 1;
const MARK = '"generatedBy": "ddsgen"';

export interface RecordedFile extends Pick<EmittedFile, "module" | "exports"> {
  /** The IDL file that declares it, as `SourceNames` calls it. */
  readonly source: string;
}

export interface RecordedInput {
  readonly name: string;
  /** The options that decide what its types are on the wire. */
  readonly wireOptions: string;
  /** Of its own declarations and those that it includes. */
  readonly files: readonly string[];
}

export interface FolderRecord {
  /** The options that all files of a folder must share. */
  readonly folderOptions: string;
  readonly inputs: readonly RecordedInput[];
  /** By the path that the file has as TypeScript. */
  readonly files: ReadonlyMap<string, RecordedFile>;
}

/** Still true of a record that a merge has left unreadable. */
export function isRecordText(text: string): boolean {
  return text.includes(MARK);
}

/** Sorted, and with a line for each input and file, so that it merges well. */
export function formatRecord({ folderOptions, inputs, files }: FolderRecord): string {
  const list = (items: readonly object[]): string =>
    items
      .map((item) => `\n    ${JSON.stringify(item)}`)
      .sort()
      .join(",");
  const inputItems = inputs.map(({ name, wireOptions, files }) => ({ name, wireOptions, files: files.toSorted() }));
  const fileItems = [...files].map(([path, { module, exports, source }]) => ({ path, module, exports, source }));
  return `{
  ${MARK},
  "format": ${FORMAT},
  "folderOptions": ${JSON.stringify(folderOptions)},
  "inputs": [${list(inputItems)}
  ],
  "files": [${list(fileItems)}
  ]
}
`;
}

type Check = (value: unknown) => boolean;

const matching =
  (pattern: RegExp): Check =>
  (value) =>
    typeof value === "string" && pattern.test(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const objectOf =
  (checks: Record<string, Check>): Check =>
  (value) =>
    Object.entries(checks).every(([name, check]) => check((value as Record<string, unknown> | null)?.[name]));

const isText = matching(/^[^\0]+$/);
const isIdentifier = matching(/^\w+$/);
const isGeneratedPath = matching(/^(\w+\/)*[\w$-]+\.ts$/);
const isRecord = objectOf({
  format: (format) => format === FORMAT,
  folderOptions: isText,
  inputs: listOf(objectOf({ name: isText, wireOptions: isText, files: listOf(isGeneratedPath) })),
  files: listOf(
    objectOf({
      path: isGeneratedPath,
      module: listOf(isIdentifier),
      exports: objectOf({ name: isIdentifier, value: (value) => typeof value === "boolean" }),
      source: isText,
    }),
  ),
});

/** Undefined if it is damaged or of another format. */
export function parseRecord(text: string): FolderRecord | undefined {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (!isRecord(json)) return undefined;
  const record = json as Omit<FolderRecord, "files"> & { files: (RecordedFile & { path: string })[] };
  return { ...record, files: new Map(record.files.map((file) => [file.path, file])) };
}
