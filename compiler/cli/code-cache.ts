// A third of a short run goes into compiling the compiler. Node.js 22 can cache that, but 20 cannot, and neither
// caches the functions that are compiled as they are first called.
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { Script } from "node:vm";

export interface LoadedBundle<Exports> {
  readonly exports: Exports;
  /** Keeps the bytecode of all that has run so far, unless it came from the cache. */
  readonly saveCache: () => void;
}

/** Runs a CommonJS bundle whose first line names its build. */
export function loadWithCodeCache<Exports>(file: string): LoadedBundle<Exports> {
  const source = fs.readFileSync(file, "utf8");
  // V8 checks its own version, but of the source only the length.
  const stamp = Buffer.from(source.slice(0, source.indexOf("\n") + 1));
  const cacheFile = attempt(() => findCacheFile(source.length));
  const cached = cacheFile === undefined ? undefined : attempt(() => fs.readFileSync(cacheFile));
  const cachedData = cached?.subarray(0, stamp.length).equals(stamp) ? cached.subarray(stamp.length) : undefined;
  const script = new Script(`(function (module, require, __filename) {${source}\n})`, { filename: file, cachedData });
  const module = { exports: {} as Exports };
  (script.runInThisContext() as (...values: unknown[]) => void)(module, createRequire(file), file);

  function saveCache(): void {
    if (cacheFile === undefined || (cachedData && !script.cachedDataRejected)) return;
    attempt(() => {
      const staged = `${cacheFile}.${process.pid}`;
      fs.writeFileSync(staged, Buffer.concat([stamp, script.createCachedData()]));
      fs.renameSync(staged, cacheFile);
    });
  }
  return { exports: module.exports, saveCache };
}

/** Bytecode is run unchecked, so the folder must be one that nobody else can write to. */
function findCacheFile(sourceLength: number): string | undefined {
  if (process.env["NODE_DISABLE_COMPILE_CACHE"]) return undefined;
  const userId = process.getuid?.();
  const folder = path.join(os.tmpdir(), `ddsgen-cache-${userId ?? "user"}`);
  if (!fs.existsSync(folder)) fs.mkdirSync(folder, { mode: 0o700 });
  const stats = fs.lstatSync(folder);
  const isPrivate = userId === undefined || (stats.uid === userId && (stats.mode & 0o077) === 0);
  return stats.isDirectory() && isPrivate
    ? path.join(folder, `${process.version}-${process.arch}-${sourceLength}`)
    : undefined;
}

/** Without the cache the command is only slower. */
function attempt<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
