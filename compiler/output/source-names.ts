import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/**
 * Names IDL files in the record without telling anything of the machine. A file of the project is `./idl/a.idl` or
 * `../idl/a.idl`, seen from the package that holds the output. Any other has only its base name.
 */
export class SourceNames {
  readonly #anchor: string;

  constructor(out: string) {
    const folders = foldersUpFrom(path.resolve(out));
    this.#anchor =
      folders.find((folder) => fs.existsSync(path.join(folder, "package.json"))) ?? path.resolve(out, "..");
  }

  nameOf(file: string): string {
    const absolute = path.resolve(file);
    const shared = foldersUpFrom(this.#anchor).find((folder) => isWithin(folder, absolute));
    if (shared === undefined || !this.#isProject(shared)) return path.basename(absolute);
    const relative = path.relative(this.#anchor, absolute).replaceAll(path.sep, "/");
    return relative.startsWith("../") ? relative : `./${relative}`;
  }

  /** Undefined for a file outside the project. */
  pathOf(name: string): string | undefined {
    return name.includes("/") ? path.resolve(this.#anchor, name) : undefined;
  }

  #isProject(folder: string): boolean {
    const depth = foldersUpFrom(folder).length - 1;
    if (folder === this.#anchor) return depth > 0;
    return depth > 1 && folder !== os.homedir() && folder !== os.tmpdir();
  }
}

export function isWithin(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

function foldersUpFrom(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...foldersUpFrom(parent)];
}
