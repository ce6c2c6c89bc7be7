// Builds echo.c and caller.js for some IDL, and runs them against each other.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { bundle, emit, root } from "../../codec/generate.js";
import type { Network } from "../../peers/harness.js";

export interface Call {
  /** The scoped names of our type and of Cyclone's. */
  ours: string;
  theirs: string;
  /** Samples of our type, in hex. */
  payloads: string[];
}

const CYCLONEDDS_URI = '<General><Interfaces><NetworkInterface name="lo" multicast="true"/></Interfaces></General>';

async function buildEcho(cwd: string, idl: string, calls: Call[]) {
  const list = calls.map(({ theirs }) => `&${theirs.replaceAll("::", "_")}_desc`).join(", ");
  fs.writeFileSync(path.join(cwd, "types.idl"), idl);
  fs.writeFileSync(
    path.join(cwd, "descriptors.h"),
    `#include "types.h"\nconst dds_topic_descriptor_t *descriptors[] = {${list}};\n`,
  );
  fs.copyFileSync(path.join(import.meta.dirname, "echo.c"), path.join(cwd, "echo.c"));
  await promisify(execFile)("sh", ["-c", "idlc types.idl && gcc -w -I. echo.c types.c -lddsc -o echo"], { cwd });
}

async function buildTypes(cwd: string, idl: string, calls: Call[]) {
  const names = [...new Set(calls.map(({ ours }) => ours))];
  const imports = names.map((name, at) => {
    const scope = name.split("::");
    return `import { ${scope.pop()} as t${at} } from "./${[...scope, "index.ts"].join("/")}";`;
  });
  const entry = `${imports.join("\n")}\nexport const types = { ${names.map((name, at) => `"${name}": t${at}`).join()} };`;
  fs.writeFileSync(path.join(cwd, "types.js"), await bundle(emit(idl).texts, entry));
  fs.writeFileSync(path.join(cwd, "calls.json"), JSON.stringify(calls));
}

/** What caller.js printed, by the name of Cyclone's type, and what both programs complained of and exited with. */
export async function exchange(network: Network, idl: { ours: string; theirs: string }, calls: Call[]) {
  fs.mkdirSync(path.join(root, ".cache"), { recursive: true });
  const folder = fs.mkdtempSync(path.join(root, ".cache/xtypes-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  await Promise.all([buildEcho(folder, idl.theirs, calls), buildTypes(folder, idl.ours, calls)]);
  const echo = network.spawn("echo", [path.join(folder, "echo")], { CYCLONEDDS_URI });
  await echo.until("ready", () => echo.lines.includes("ready"));
  const files = [
    path.join(import.meta.dirname, "caller.js"),
    path.join(folder, "types.js"),
    path.join(folder, "calls.json"),
  ];
  const caller = network.spawn("caller", [process.execPath, ...files]);
  const results = () =>
    Object.fromEntries(caller.lines.map((line) => JSON.parse(line)).map((each) => [each.theirs, each]));
  await caller
    .until("every call", () => caller.lines.length === calls.length, 30_000)
    .catch((cause) => {
      const missing = calls.map(({ theirs }) => theirs).filter((name) => !results()[name]);
      throw new Error(`No answer for ${missing.join(", ")}\n${echo.errorLines.join("\n")}`, { cause });
    });
  const exits = [await caller.exited, await echo.endInput()].map(({ code }) => code);
  return { results: results(), exits, complaints: [...caller.errorLines, ...echo.errorLines] };
}
