import path from "node:path";
import type { Site } from "../diagnostics/source-file.js";
import { pathFrom } from "./sources.js";

const ROS_INCLUDE = /^\w+\/(?:msg|srv|action)\/\w+\.idl$/;

/** A file that `#include` or `__has_include` names. */
export interface Header {
  readonly name: string;
  /** Where it may be, in the order to look. */
  readonly candidates: readonly string[];
}

/** Reads the `"file"` or `<file>` that the text starts with. */
export function readHeader(written: string, from: Site, searched: readonly string[]): Header | undefined {
  const [, quoted, angled] = /^(?:"([^"]+)"|<([^>]+)>)/.exec(written) ?? [];
  const name = (quoted ?? angled)?.replaceAll("\\", "/");
  if (name === undefined) return undefined;
  if (path.isAbsolute(name)) return { name, candidates: [name] };
  const ownFolder = path.dirname(from.file.name);
  const folders = quoted ? [ownFolder, ...searched] : [...searched, ownFolder];
  // ROS 2 names a file from the folder that holds all packages.
  if (ROS_INCLUDE.test(name)) folders.push(path.join(ownFolder, "../.."));
  return { name, candidates: folders.map((folder) => pathFrom(folder, name)) };
}
