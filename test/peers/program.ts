import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { TOOL_PATH } from "./availability.js";

/** Only a failing test waits this long. */
export const WAIT_LIMIT_MS = 45_000;

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** A child process whose output can be waited for. */
export class Program {
  /** Standard output so far. */
  readonly lines: string[] = [];
  /** Standard error so far. */
  readonly errorLines: string[] = [];
  readonly exited: Promise<Exit>;
  readonly label: string;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #exit: Exit | undefined;

  constructor(label: string, [file, ...args]: readonly string[], env: Record<string, string> = {}, cwd?: string) {
    this.label = label;
    // The developer's own DDS settings must not reach the peers.
    this.#child = spawn(file, args, { cwd, env: { PATH: TOOL_PATH, ...env } });
    // Input to a program that has ended is no error in itself: the wait for its answer says what happened.
    this.#child.stdin.on("error", () => {});
    this.#collect(this.#child.stdout, this.lines);
    this.#collect(this.#child.stderr, this.errorLines);
    this.exited = once(this.#child, "close").then(([code, signal]) => {
      this.#exit = { code, signal };
      this.#changes.emit("change");
      return this.#exit;
    });
  }

  get pid(): number {
    return this.#child.pid!;
  }

  send(line: string): void {
    this.#child.stdin.write(`${line}\n`);
  }

  endInput(): Promise<Exit> {
    this.#child.stdin.end();
    return this.exited;
  }

  kill(signal: NodeJS.Signals = "SIGKILL"): Promise<Exit> {
    this.#child.kill(signal);
    return this.exited;
  }

  /** Sends the signal and waits for the stop: threads run on until one of them has taken the signal. */
  async stop(signal: "SIGSTOP" | "SIGTSTP" = "SIGSTOP"): Promise<void> {
    this.#child.kill(signal);
    const tasks = `/proc/${this.pid}/task`;
    const isStopped = (task: string) => fs.readFileSync(`${tasks}/${task}/status`, "utf8").includes("State:\tT");
    while (!fs.readdirSync(tasks).every(isStopped)) await sleep(1);
  }

  /** Resolves with the first truthy result of `check`, which is asked again after each line of output. */
  async until<T>(what: string, check: () => T, limitMs = WAIT_LIMIT_MS): Promise<NonNullable<T>> {
    const signal = AbortSignal.timeout(limitMs);
    for (;;) {
      const result = check();
      if (result) return result;
      if (this.#exit) throw this.failure(`ended (${this.#exit.signal ?? this.#exit.code}) before ${what}`);
      await once(this.#changes, "change", { signal }).catch(() => {
        throw this.failure(`waited ${limitMs} ms in vain for ${what}`);
      });
    }
  }

  /** An error that shows the program's last output. */
  failure(problem: string): Error {
    const tail = [...this.lines.slice(-20), ...this.errorLines.slice(-20)].map((line) => line.slice(0, 400));
    return new Error([`${this.label} ${problem}. Its last output:`, ...tail].join("\n  "));
  }

  #collect(input: NodeJS.ReadableStream, lines: string[]): void {
    createInterface({ input }).on("line", (line) => {
      lines.push(line);
      this.#changes.emit("change");
    });
  }
}
