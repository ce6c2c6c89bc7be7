// A third of a short run goes into compiling the compiler. Node.js 22 can cache that, but 20 cannot, and neither
// caches the functions that are compiled as they are first called.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Script } from "node:vm";

/** Each pair of an installation and a Node.js version has a file, of under a megabyte. */
const MAX_FILES = 8;
const WRITABLE_BY_OTHERS = 0o022;
const STICKY = 0o1000;

export interface LoadedBundle<Exports> {
  readonly exports: Exports;
  /** Keeps the bytecode of all that has run so far, unless it came from the cache. */
  readonly saveCache: () => void;
}

/** Runs a CommonJS bundle whose first line names its build, and which lies beside the bundle that holds this code. */
export function loadWithCodeCache<Exports>(file: string): LoadedBundle<Exports> {
  const cacheFile = attempt(() => findCacheFile(file));
  const source = fs.readFileSync(file, "utf8");
  // V8 checks its own version, but of the source only the length.
  const stamp = Buffer.from(source.slice(0, source.indexOf("\n") + 1));
  const cached = cacheFile === undefined ? undefined : attempt(() => fs.readFileSync(cacheFile));
  const cachedData = cached?.subarray(0, stamp.length).equals(stamp) ? cached.subarray(stamp.length) : undefined;
  const script = new Script(`(function (module, require, __filename) {${source}\n})`, { filename: file, cachedData });
  const module = { exports: {} as Exports };
  (script.runInThisContext() as (...values: unknown[]) => void)(module, require, file);

  function saveCache(): void {
    if (cacheFile === undefined || (cachedData && !script.cachedDataRejected)) return;
    attempt(() => store(cacheFile, Buffer.concat([stamp, script.createCachedData()])));
  }
  return { exports: module.exports, saveCache };
}

function findCacheFile(bundle: string): string | undefined {
  if (process.env["NODE_DISABLE_COMPILE_CACHE"]) return undefined;
  const userId = process.getuid?.();
  const folder = path.join(os.tmpdir(), `ddsgen-cache-${userId ?? "user"}`);
  if (!fs.existsSync(folder)) fs.mkdirSync(folder, { mode: 0o700 });
  // Windows has no user ids, and gives each user a temporary folder.
  if (userId !== undefined && !isPrivate(folder, userId)) return undefined;
  // The time of the last change tells a bundle from the same one patched.
  return path.join(folder, `${process.version}-${process.arch}-${fs.statSync(bundle).ctimeMs}`);
}

/** Bytecode is run unchecked, so nobody else may write to the folder, or put another in its place. */
function isPrivate(folder: string, userId: number): boolean {
  const own = fs.lstatSync(folder);
  const parent = fs.statSync(path.dirname(folder));
  const staysPut =
    [0, userId].includes(parent.uid) && (!(parent.mode & WRITABLE_BY_OTHERS) || !!(parent.mode & STICKY));
  return staysPut && own.isDirectory() && own.uid === userId && (own.mode & 0o077) === 0;
}

function store(cacheFile: string, bytes: Uint8Array): void {
  const folder = path.dirname(cacheFile);
  const newestFirst = fs
    .readdirSync(folder)
    .map((name) => path.join(folder, name))
    .map((file) => ({ file, savedMs: fs.lstatSync(file).mtimeMs }))
    .sort((a, b) => b.savedMs - a.savedMs);
  for (const { file } of newestFirst.slice(MAX_FILES - 1)) fs.unlinkSync(file);
  // Containers that share the folder may also share a process id.
  const staged = `${cacheFile}.${Math.random()}`;
  // Flushed, because V8 would crash on the file of the right length but wrong contents that a power cut can leave.
  fs.writeFileSync(staged, bytes, { flush: true });
  fs.renameSync(staged, cacheFile);
}

/** Without the cache the command is only slower. */
function attempt<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
