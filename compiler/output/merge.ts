// Adds one run to what earlier runs left in the output folder.
import fs from "node:fs";
import path from "node:path";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { GeneratedFile, Generation } from "./generation.js";
import type { OutputFile } from "./language.js";
import type { OutputFolder } from "./output-folder.js";
import type { FolderRecord, RecordedFile, RecordedInput } from "./record.js";
import { errorOf, Refusal } from "./refusal.js";
import { isWithin } from "./source-names.js";

export interface Merged {
  readonly record: FolderRecord;
  /** This run's files. */
  readonly outputs: readonly OutputFile[];
}

/** The paths that a TypeScript file of `record` has on disk. */
export function pathsOnDisk(file: string, { folderOptions }: FolderRecord): string[] {
  return folderOptions.startsWith("--emit js") ? [".js", ".d.ts"].map((end) => file.replace(/\.ts$/, end)) : [file];
}

export function merge(run: Generation, earlier: FolderRecord | undefined, folder: OutputFolder): Merged {
  const kept = earlier ? inputsToKeep(run, earlier, folder) : [];
  if (kept[0] && earlier?.folderOptions !== run.folderOptions) {
    const message =
      `${folder.root} holds the output of ${kept[0].name} made with ${earlier?.folderOptions}, and this run has ` +
      `${run.folderOptions}; use the same options, another folder, or --clean`;
    throw new Refusal(errorOf("conflicting-runs", message));
  }
  const files = new Map<string, RecordedFile>();
  const users = new Map<string, RecordedInput>();
  for (const input of kept) {
    for (const file of input.files) {
      files.set(file, earlier!.files.get(file)!);
      if (!users.has(file) || input.wireOptions !== run.wireOptions) users.set(file, input);
    }
  }
  const conflicts: Diagnostic[] = [];
  const outputs = [...run.files].flatMap(([file, generated]) => {
    const recorded = files.get(file);
    if (recorded && isSameCode(generated, folder)) {
      // Two IDL files may repeat a declaration, as ROS 2's do. The first one counts, as it does within one run.
      if (recorded.source !== generated.source && !hasLeft(recorded, run)) return asOnDisk(generated, folder);
    } else if (recorded) {
      conflicts.push(...conflictsOf(generated, recorded, users.get(file)!, run));
    }
    files.set(file, generated);
    return generated.outputs;
  });
  if (conflicts.length > 0) throw new Refusal(...conflicts.slice(0, 50));
  const inputs = [...kept, ...run.inputs.filter((input) => input.files.length > 0)];
  return { record: { folderOptions: run.folderOptions, inputs, files }, outputs };
}

/** The inputs of earlier runs that this run does not stand for, without the files that someone has removed. */
function inputsToKeep(run: Generation, earlier: FolderRecord, folder: OutputFolder): RecordedInput[] {
  const names = new Set(run.inputs.map(({ name }) => name));
  const others = earlier.inputs.filter((input) => {
    const file = run.names.pathOf(input.name);
    if (file === undefined) return !run.inputs.some((now) => isSameElsewhere(input, now, earlier, run));
    if (names.has(input.name)) return false;
    if (fs.existsSync(file)) return true;
    if (run.inputFolders.some((named) => isWithin(named, file))) return false;
    return !run.inputs.some((now) => isSameElsewhere(input, now, earlier, run));
  });
  const present = new Set(
    [...new Set(others.flatMap(({ files }) => files))].filter(
      (file) => earlier.files.has(file) && pathsOnDisk(file, earlier).every((written) => folder.has(written)),
    ),
  );
  return others
    .map((input) => ({ ...input, files: input.files.filter((file) => present.has(file)) }))
    .filter(({ files }) => files.length > 0);
}

/** Recognizes by its declarations an input that has been moved, or that lies outside the project. */
function isSameElsewhere(before: RecordedInput, now: RecordedInput, earlier: FolderRecord, run: Generation): boolean {
  const sameBaseName = path.posix.basename(before.name) === path.posix.basename(now.name);
  if (!sameBaseName && run.names.pathOf(before.name) === undefined) return false;
  const own = new Set(before.files.filter((file) => earlier.files.get(file)?.source === before.name));
  if (own.size > 0) return now.files.some((file) => own.has(file) && run.files.get(file)?.source === now.name);
  const included = new Set(before.files);
  return sameBaseName && now.files.some((file) => included.has(file));
}

function isSameCode({ outputs }: GeneratedFile, folder: OutputFolder): boolean {
  const codeOf = (text: string): string => text.replace(/^ *\/\*\*[^]*?\*\/\n/gm, "");
  return outputs.every(({ path, text }) => codeOf(folder.read(path) as string) === codeOf(text));
}

function asOnDisk({ outputs }: GeneratedFile, folder: OutputFolder): OutputFile[] {
  return outputs.map(({ path }) => ({ path, text: folder.read(path) as string }));
}

function scopedNameOf({ module, exports }: RecordedFile): string {
  return [...module, exports.name].join("::");
}

/** Whether the IDL file that a declaration came from is known not to have it any more. */
function hasLeft(recorded: RecordedFile, run: Generation): boolean {
  const file = run.names.pathOf(recorded.source);
  if (file === undefined) return false;
  if (!fs.existsSync(file)) return true;
  return fs.statSync(file).isFile() && run.declaredIn(file)?.has(scopedNameOf(recorded)) === false;
}

/** A file that `user` needs is about to change: fine after an edit or a move, but not for a second definition. */
function conflictsOf(now: GeneratedFile, before: RecordedFile, user: RecordedInput, run: Generation): Diagnostic[] {
  const conflict = (cause: string): Diagnostic[] => [
    { ...errorOf("conflicting-runs", `${scopedNameOf(now)} ${cause}`), location: now.location },
  ];
  if (user.wireOptions !== run.wireOptions) {
    return conflict(
      `was generated in this folder for ${user.name} with ${user.wireOptions}, and differs with ${run.wireOptions}; ` +
        "use the same options, another folder, or --clean",
    );
  }
  if (now.source === before.source || hasLeft(before, run)) return [];
  return conflict(
    `is defined differently in ${before.source}, which an earlier run generated into this folder; ` +
      `if it has moved, name ${user.name} in this run too, or use --clean`,
  );
}
