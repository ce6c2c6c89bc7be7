import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Changes } from "./changes.js";

/** A folder, since making one is atomic everywhere. It also holds the new files until all are written. */
const LOCK_NAME = ".ddsgen.lock";
const OWNER_NAME = "owner";
/** A lock is abandoned after this long without progress; after the shorter time if its process is not to be seen. */
const ABANDONED_MS = 60_000;
const ORPHANED_MS = 2000;

/** One run's sole access to an output folder, which it changes wholly or not at all. */
export class Transaction {
  readonly #out: string;
  readonly #lock: string;
  readonly #madeFolders: string[] = [];

  private constructor(out: string) {
    this.#out = path.resolve(out);
    this.#lock = path.join(this.#out, LOCK_NAME);
  }

  /** Waits for other runs, as `make -j` starts them, and then calls `body`. */
  static async run<Result>(out: string, body: (transaction: Transaction) => Result): Promise<Result> {
    const transaction = new Transaction(out);
    while (!transaction.#tryLock()) await sleep(10);
    try {
      return body(transaction);
    } finally {
      fs.rmSync(transaction.#lock, { recursive: true, force: true });
      for (const folder of transaction.#madeFolders.toReversed()) removeIfEmpty(folder);
    }
  }

  /** Everything that may fail, `beforeCommit` included, comes before the first file changes. */
  apply({ write, remove }: Changes, beforeCommit: () => void): void {
    const moves = write.map((file, index) => {
      const staged = path.join(this.#lock, `${process.pid}-${index}`);
      fs.writeFileSync(staged, file.text);
      return { staged, target: path.join(this.#out, file.path) };
    });
    const removals = remove.map((file) => path.join(this.#out, file));
    const touched = [...moves.map(({ target }) => target), ...removals];
    for (const folder of new Set(touched.map((file) => path.dirname(file)))) {
      this.makeFolder(folder);
      fs.accessSync(folder, fs.constants.W_OK);
    }
    beforeCommit();
    // First, because where case does not count, the old `Pose.ts` is the new `pose.ts`.
    for (const file of removals) fs.unlinkSync(file);
    for (const { staged, target } of moves) fs.renameSync(staged, target);
    for (let folder of new Set(removals.map((file) => path.dirname(file)))) {
      while (folder !== this.#out && removeIfEmpty(folder)) folder = path.dirname(folder);
    }
  }

  /** What it makes is removed again if it stays empty. */
  makeFolder(folder: string): void {
    if (fs.existsSync(folder)) return;
    this.makeFolder(path.dirname(folder));
    fs.mkdirSync(folder, { recursive: true });
    this.#madeFolders.push(folder);
  }

  #tryLock(): boolean {
    this.makeFolder(this.#out);
    try {
      fs.mkdirSync(this.#lock);
    } catch (error) {
      // ENOENT: another run has failed, and has just removed the output folder that it made.
      if (!["EEXIST", "ENOENT"].includes(codeOf(error))) throw error;
      if (isAbandoned(this.#lock)) fs.rmSync(this.#lock, { recursive: true, force: true });
      return false;
    }
    fs.writeFileSync(path.join(this.#lock, OWNER_NAME), String(process.pid));
    return true;
  }
}

function isAbandoned(lock: string): boolean {
  const changedMs = (): number | undefined => fs.lstatSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  const seenMs = changedMs();
  if (seenMs === undefined) return false;
  const idleMs = Math.abs(Date.now() - seenMs);
  // The second look tells whether another waiting run has taken the lock over in the meantime.
  return idleMs > ORPHANED_MS && (idleMs > ABANDONED_MS || !ownerRuns(lock)) && changedMs() === seenMs;
}

function ownerRuns(lock: string): boolean {
  try {
    const pid = Number(fs.readFileSync(path.join(lock, OWNER_NAME), "utf8"));
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

function removeIfEmpty(folder: string): boolean {
  try {
    fs.rmdirSync(folder);
    return true;
  } catch {
    return false;
  }
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? "";
}
