import fs from "node:fs";
import path from "node:path";
import { fixtures } from "./generate.js";

const folder = path.join(fixtures, "vectors");

function revive(_key, value) {
  const tag = value && typeof value === "object" && Object.keys(value)[0];
  if (!tag || !tag.startsWith("$")) return value;
  return tag === "$bigint" ? BigInt(value[tag]) : globalThis[tag.slice(1)].from(value[tag]);
}

const sets = fs
  .readdirSync(folder)
  .filter((name) => name.endsWith(".json"))
  .map((name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8"), revive));

export const vectorFiles = sets.map((set) => path.join(folder, set.idl));
export const samples = sets.flatMap((set) => set.samples);
export const typeVectors = sets.flatMap((set) => Object.entries(set.types));
export const rejects = sets.flatMap((set) => set.rejects);
