#!/usr/bin/env node
import path from "node:path";
import { loadWithCodeCache } from "./code-cache.js";

type Command = typeof import("./command.js");

const { exports, saveCache } = loadWithCodeCache<Command>(path.join(import.meta.dirname, "ddsgen-command.js"));
void exports.runCommand(process.argv.slice(2), saveCache).then((status) => (process.exitCode = status));
