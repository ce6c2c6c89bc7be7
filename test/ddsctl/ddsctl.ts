// Runs the built command in a test's network namespace.
import path from "node:path";
import type { Network } from "../peers/harness.js";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const PEER_IDL = path.join(ROOT, "test/peers/peer.idl");
export const COMMAND = [process.execPath, path.join(ROOT, "dist/bin/ddsctl.js"), "--interface", "lo"];

const NO_EVAL = "--disallow-code-generation-from-strings";

export function start(network: Network, ...args: string[]) {
  return network.spawn("ddsctl", [...COMMAND, ...args]);
}

/** Waits for the end of a program. `json` has its lines, parsed. */
export async function finished(program: ReturnType<typeof start>) {
  const { code } = await program.exited;
  const { lines, errorLines } = program;
  return {
    code,
    out: lines.join("\n"),
    err: errorLines.join("\n"),
    get json() {
      return lines.map((line) => JSON.parse(line));
    },
  };
}

export function run(network: Network, ...args: string[]) {
  return finished(start(network, ...args));
}

/** With a process namespace, killing a script kills all that it started. */
const OWN_PROCESSES = ["unshare", "--pid", "--kill-child"];

/** A shell script in which `ddsctl` is the command, and `$1` and so on are the arguments. */
export function script(network: Network, text: string, ...args: string[]) {
  const define = 'ddsctl() { "$NODE" "$DDSCTL" --interface lo "$@"; }';
  return network.spawn(text, [...OWN_PROCESSES, "bash", "--norc", "-c", `${define}; ${text}`, "bash", ...args], {
    NODE: COMMAND[0],
    DDSCTL: COMMAND[1],
  });
}

/** Waits for a line on standard error. */
export function noted(program: ReturnType<typeof start>, text: string) {
  return program.until(`the note "${text}"`, () => program.errorLines.find((line) => line.includes(text)));
}

/** Runs a user's program on the built package, and waits until it has got to its end. It keeps running. */
export async function application(network: Network, body: string) {
  const imports = `import { createParticipant } from "ddsgen"; import { typeFromIdl } from "ddsgen/compiler";
    import { discoverType } from "ddsgen/dynamic";`;
  const source = `${imports} ${body}; console.error("ready");`;
  const program = network.spawn("an application", [
    "env",
    "-C",
    ROOT,
    COMMAND[0],
    NO_EVAL,
    "--input-type=module",
    "-e",
    source,
  ]);
  await noted(program, "ready");
  return program;
}
