import type { EmittedFile } from "../emit/emit.js";
import type { Generation } from "./generation.js";
import type { OutputFile } from "./language.js";
import { merge, pathsOnDisk } from "./merge.js";
import { FOREIGN, OutputFolder } from "./output-folder.js";
import { type FolderRecord, formatRecord, parseRecord, RECORD_NAME } from "./record.js";
import { errorOf, Refusal } from "./refusal.js";

/** What brings an output folder up to date. Paths are relative to it, with `/`. */
export interface Changes {
  /** The record, if it changes, comes last. */
  readonly write: readonly OutputFile[];
  readonly remove: readonly string[];
  /** Every file that this run's inputs give, changed or not; the indexes come first. */
  readonly outputs: readonly string[];
}

export function findChanges(run: Generation, out: string, clean: boolean): Changes {
  const folder = new OutputFolder(out);
  const earlier = readRecord(folder, clean);
  const { record, outputs } = merge(run, clean ? undefined : earlier, folder);
  const modulesOfRun = new Set([...run.files.values()].map(({ module }) => indexPathOf(module)));
  const modules = modulesOf(record);
  checkCase(modules.values());
  const indexes = [...modules].map(([index, { module, files }]) => ({
    ofRun: modulesOfRun.has(index),
    outputs: run.index(module, files),
  }));
  const wanted = [
    ...outputs,
    ...indexes.flatMap((index) => index.outputs),
    { path: RECORD_NAME, text: formatRecord(record) },
  ];
  const needed = new Set(filesOf(record));
  const before = earlier ? filesOf(earlier) : clean ? folder.scripts() : [];
  return {
    write: differing(wanted, folder),
    remove: before.filter((file) => !needed.has(file) && folder.has(file)),
    outputs: [...indexes.flatMap((index) => (index.ofRun ? index.outputs : [])), ...outputs].map(({ path }) => path),
  };
}

function readRecord(folder: OutputFolder, clean: boolean): FolderRecord | undefined {
  const text = folder.read(RECORD_NAME);
  if (typeof text !== "string") return undefined;
  const record = parseRecord(text);
  if (record || clean) return record;
  const message = `${folder.pathOf(RECORD_NAME)} is damaged, or from another version of ddsgen; run with --clean and all inputs`;
  throw new Refusal(errorOf("unreadable-record", message));
}

function differing(wanted: readonly OutputFile[], folder: OutputFolder): OutputFile[] {
  const foreign: string[] = [];
  const changed = wanted.filter(({ path, text }) => {
    const present = folder.read(path);
    if (present === FOREIGN) foreign.push(folder.pathOf(path));
    return present !== text;
  });
  if (foreign.length === 0) return changed;
  const cause = "something that ddsgen did not write is in the way; move it, or choose another output folder";
  throw new Refusal(...foreign.slice(0, 50).map((file) => errorOf("foreign-file", `cannot write ${file}: ${cause}`)));
}

function indexPathOf(module: readonly string[]): string {
  return [...module, "index.ts"].join("/");
}

type Module = { module: readonly string[]; files: Pick<EmittedFile, "path" | "exports">[] };

function modulesOf(record: FolderRecord): Map<string, Module> {
  const modules = new Map<string, Module>();
  for (const [path, { module, exports }] of record.files) {
    const index = indexPathOf(module);
    if (!modules.has(index)) modules.set(index, { module, files: [] });
    modules.get(index)!.files.push({ path, exports });
  }
  return modules;
}

/** Within one input the front end refuses this. macOS and Windows would give the two one index, and tsc objects too. */
function checkCase(modules: Iterable<Module>): void {
  const spellings = new Map<string, string>();
  for (const { module } of modules) {
    const name = module.join("::");
    const other = spellings.get(name.toLowerCase());
    if (other !== undefined) {
      const message = `the modules ${other} and ${name} differ only in case, so they cannot share an output folder; if one is left over, use --clean`;
      throw new Refusal(errorOf("duplicate-name", message));
    }
    spellings.set(name.toLowerCase(), name);
  }
}

function filesOf(record: FolderRecord): string[] {
  return [...record.files.keys(), ...modulesOf(record).keys()].flatMap((file) => pathsOnDisk(file, record));
}
