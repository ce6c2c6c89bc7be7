import fs from "node:fs";
import path from "node:path";
import type { Site } from "../diagnostics/source-file.js";
import type { Sources } from "../preprocess/sources.js";

/** A ROS 2 package: a folder with `msg`, `srv` or `action` folders, and usually a package.xml. */
export interface Package {
  readonly name: string;
  readonly folder: string;
}

const INTERFACE_FOLDERS = new Set(["msg", "srv", "action"]);
/** How far above a message its package.xml is sought, and how far below a search path packages are. */
const MAX_DEPTH = 3;

function nameOfFolder(folder: string): string {
  return path.basename(path.resolve(folder));
}

/** Finds the package of a file, and the files of messages in other packages. */
export class Packages {
  readonly #sources: Sources;
  readonly #include: readonly string[];
  readonly #indexes = new Map<string, Map<string, string>>();

  constructor(sources: Sources, include: readonly string[]) {
    this.#sources = sources;
    this.#include = include;
  }

  /** The nearest package.xml above a file names its package. Without one, the folder above `msg` does. */
  of(file: string): Package {
    const ownFolder = path.dirname(file);
    const conventional = INTERFACE_FOLDERS.has(nameOfFolder(ownFolder));
    const root = conventional ? path.join(ownFolder, "..") : ownFolder;
    for (
      let depth = 0, folder = root;
      depth < (conventional ? 1 : MAX_DEPTH);
      depth++, folder = path.join(folder, "..")
    ) {
      const name = this.#declaredName(folder);
      if (name !== undefined) return { name, folder };
    }
    return { name: nameOfFolder(root), folder: root };
  }

  /** The paths where a message may be, likeliest first. A package can also define one in IDL alone. */
  *candidates(packageName: string, message: string, from: Site): Generator<string> {
    for (const folder of this.#messageFolders(packageName, from)) {
      yield path.join(folder, `${message}.msg`);
      yield path.join(folder, `${message}.idl`);
    }
  }

  /** The later ones cost a look through folders. */
  *#messageFolders(packageName: string, from: Site): Generator<string> {
    const own = this.of(from.file.name);
    if (packageName === own.name) {
      yield path.dirname(from.file.name);
      yield path.join(own.folder, "msg");
    }
    const siblings = path.join(own.folder, "..");
    const roots = [siblings, ...this.#include];
    for (const root of roots) {
      yield path.join(root, packageName, "msg");
      // An installation prefix, merged as in /opt/ros, or with one for each package as colcon makes them.
      yield path.join(root, "share", packageName, "msg");
      yield path.join(root, packageName, "share", packageName, "msg");
    }
    for (const root of roots) {
      const folder = this.#indexOf(root, root === siblings ? 1 : MAX_DEPTH).get(packageName);
      if (folder !== undefined) yield path.join(folder, "msg");
    }
  }

  #declaredName(folder: string): string | undefined {
    const manifest = this.#sources.find(path.join(folder, "package.xml"));
    return /<name>\s*([^<\s]+)\s*<\/name>/.exec(manifest?.text.replace(/<!--[^]*?(?:-->|$)/g, "") ?? "")?.[1];
  }

  /** The packages at or below a folder, by name. Repositories group them, and name folders as they like. */
  #indexOf(root: string, depth: number): Map<string, string> {
    let index = this.#indexes.get(root);
    if (index) return index;
    this.#indexes.set(root, (index = new Map<string, string>()));
    for (let level = 0, folders = [root]; level <= depth; level++) {
      folders = folders.flatMap((folder) => {
        if (!fs.existsSync(path.join(folder, "msg"))) return level < depth ? subfolders(folder) : [];
        const name = this.#declaredName(folder) ?? nameOfFolder(folder);
        if (!index.has(name)) index.set(name, folder);
        return [];
      });
    }
    return index;
  }
}

function subfolders(folder: string): string[] {
  try {
    const entries = fs.readdirSync(folder, { withFileTypes: true }).filter((entry) => !entry.isFile());
    return entries
      .filter(({ name }) => !name.startsWith("."))
      .map(({ name }) => path.join(folder, name))
      .sort();
  } catch {
    // What cannot be listed holds no package for us. The missing message is what gets reported.
    return [];
  }
}
