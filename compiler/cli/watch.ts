// Looks at the files by name instead of subscribing to events, which get lost when an editor saves by renaming,
// when a folder is replaced, and on mounts of containers and networks.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { compile, type CompileResult } from "../output/compile.js";
import { findInputs } from "../output/find-inputs.js";
import type { CompileOptions } from "../output/options.js";
import { printDiagnostics } from "./report.js";

const POLL_MS = 100;
/** What mends a failed run may be a file that it never read, so it is tried again. */
const RETRY_MS = 1000;
/** Waiting takes at least this many times as long as looking or retrying does. */
const IDLE_FACTOR = 20;

type Stamps = ReadonlyMap<string, string>;

/** Compiles whenever an input, an included file or the contents of an input folder change. */
export async function watch(options: CompileOptions): Promise<never> {
  let last: CompileResult | undefined;
  let edited = true;
  for (;;) {
    // Taken first, so that an edit during the run counts as a change.
    const stamps = stampsOf(options.inputs, last?.sources ?? []);
    const startMs = Date.now();
    const result = await compile(options);
    const changedFiles = result.written.length + result.removed.length > 0;
    if (edited || changedFiles || !isDeepStrictEqual(result.diagnostics, last?.diagnostics)) report(result);
    last = result;
    const retryAtMs = result.ok ? Infinity : Date.now() + Math.max(RETRY_MS, IDLE_FACTOR * (Date.now() - startMs));
    edited = await waitForChange(() => stampsOf(options.inputs, result.sources), stamps, retryAtMs);
  }
}

function report({ ok, diagnostics, written, removed }: CompileResult): void {
  printDiagnostics(diagnostics);
  const outcome = ok ? `${written.length} written, ${removed.length} removed` : "failed, and no file has changed";
  console.log(`ddsgen: ${outcome}; watching for changes`);
}

/** Resolves to true after an edit, and to false if it is only time to look again. */
async function waitForChange(look: () => Stamps, before: Stamps, retryAtMs: number): Promise<boolean> {
  for (let previous = before; Date.now() < retryAtMs;) {
    const startMs = Date.now();
    const now = look();
    // A save may take several steps: wait until two looks agree.
    if (!isDeepStrictEqual(now, before) && isDeepStrictEqual(now, previous)) {
      return [...now].some(([file, stamp]) => (before.get(file) ?? stamp) !== stamp);
    }
    previous = now;
    await sleep(Math.max(POLL_MS, IDLE_FACTOR * (Date.now() - startMs)));
  }
  return false;
}

function stampsOf(inputs: readonly string[], sources: readonly string[]): Stamps {
  const files = [...(unlessFailing(() => findInputs(inputs).files) ?? []), ...sources];
  return new Map(
    files.map((file) => {
      const stats = unlessFailing(() => fs.statSync(file));
      return [file, stats ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() : "missing"];
    }),
  );
}

/** The run that follows reports the cause. */
function unlessFailing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
