#!/usr/bin/env node
import { CommanderError } from "commander";
import { DdsError } from "../../runtime/core/errors.js";
import { compile } from "../output/compile.js";
import { errorOf } from "../output/refusal.js";
import { parseArguments } from "./arguments.js";
import { printDiagnostics } from "./report.js";
import { watch } from "./watch.js";

const DONE = 0;
const FAILED = 1;
const WRONG_USAGE = 2;

async function main(): Promise<number> {
  try {
    const invocation = parseArguments(process.argv.slice(2));
    const { ok, diagnostics } = await (invocation.watch ? watch : compile)(invocation.options);
    printDiagnostics(diagnostics);
    return ok ? DONE : FAILED;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? DONE : WRONG_USAGE;
    if (!(error instanceof DdsError && error.code === "BAD_PARAMETER")) throw error;
    printDiagnostics([errorOf("usage", error.message)]);
    return WRONG_USAGE;
  }
}

void main().then((status) => (process.exitCode = status));
