// A command's options, from their text.
import type { Qos } from "ddsgen";

const TEXTS = ["name", "echo", "topic", "interface", "userData", "topicData", "groupData"];
const LISTS = ["partition", "representation", "peers"];

export function parseCommand(line: string) {
  const [verb, ...words] = line.split(" ");
  const entries = words.map((word) => {
    const name = word.slice(0, word.indexOf("="));
    return [name, parseValue(name, word.slice(name.length + 1))];
  });
  return { verb, options: Object.fromEntries(entries) };
}

function parseValue(name: string, text: string) {
  if (TEXTS.includes(name)) return text;
  if (LISTS.includes(name)) return text === "" ? [] : text.split(",");
  if (name === "timestampNs") return BigInt(text);
  if (text === "true" || text === "false") return text === "true";
  return Number.isNaN(Number(text)) ? text : Number(text);
}

/** The inverse of `flattenQos`. */
export function qosOf(options): Qos {
  const { maxSamples, maxInstances, maxSamplesPerInstance, accessScope, coherentAccess, orderedAccess, ...qos } =
    options;
  for (const name of ["history", "durabilityHistory"]) {
    if (typeof qos[name] === "number") qos[name] = { depth: qos[name] };
  }
  if (maxSamples !== undefined) qos.resourceLimits = { maxSamples, maxInstances, maxSamplesPerInstance };
  if (accessScope !== undefined) qos.presentation = { accessScope, coherentAccess, orderedAccess };
  return qos;
}
