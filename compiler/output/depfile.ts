import fs from "node:fs";
import path from "node:path";
import { RECORD_NAME } from "./record.js";
import { errorOf, Refusal } from "./refusal.js";

/**
 * One rule from the sources to the generated files, then an empty rule for each source, so that Make goes on when
 * one has been deleted. The last target is the record, by which a later run knows the file: Ninja takes no comments.
 */
export function formatDepfile(out: string, outputs: readonly string[], sources: readonly string[]): string {
  const targets = [...outputs, RECORD_NAME].map((file) => escapeTarget(path.join(out, file))).join(" \\\n ");
  const prerequisites = sources.map((file) => ` \\\n ${escape(file)}`).join("");
  return `${targets}:${prerequisites}\n${sources.map((file) => `\n${escapeTarget(file)}:\n`).join("")}`;
}

/** Whether `file` has to be written. It is refused if it holds anything but dependencies of ours. */
export function depfileDiffers(file: string, text: string): boolean {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return true;
  const present = fs.readFileSync(file, "utf8").replaceAll("\r\n", "\n");
  if (present === "" || present.split(/(?<!\\)\n/, 1)[0]?.includes(`${RECORD_NAME}: \\\n`)) return present !== text;
  throw new Refusal(errorOf("foreign-file", `cannot write ${file}: it exists, and ddsgen did not write it`));
}

function escape(file: string): string {
  if (/[\n\r\t;=|]/.test(file)) {
    throw new Refusal(errorOf("depfile", `Make has no way to write the path ${JSON.stringify(file)}`));
  }
  return file
    .replaceAll(path.sep, "/")
    .replace(/(\\*)([ #*?[]|:(?!\/))/g, "$1$1\\$2")
    .replaceAll("$", "$$$$");
}

/** In a target, `%` would make a pattern rule. */
function escapeTarget(file: string): string {
  return escape(file).replaceAll("%", "\\%");
}
