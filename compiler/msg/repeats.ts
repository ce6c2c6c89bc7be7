import { namesOf, type Definition } from "../syntax/tree.js";

const MAY_REPEAT = new Set<Definition["kind"]>(["forward", "typedef", "annotation", "keys"]);

/**
 * Joins the definitions of several files. An IDL file brings along all that it includes, so one message can come
 * twice, as IDL both times or once as a .msg file. The first stays.
 */
export function joinWithoutRepeats(files: readonly (readonly Definition[])[]): Definition[] {
  const sources = new Map<string, number>();
  const keepNew = (definitions: readonly Definition[], scope: string, file: number): Definition[] =>
    definitions.flatMap((definition): Definition[] => {
      const name = `${scope}::${namesOf(definition)[0]?.text}`;
      if (definition.kind === "module") {
        return [{ ...definition, definitions: keepNew(definition.definitions, name, file) }];
      }
      if (MAY_REPEAT.has(definition.kind)) return [definition];
      if (!sources.has(name)) sources.set(name, file);
      return sources.get(name) === file ? [definition] : [];
    });
  return files.flatMap((definitions, file) => keepNew(definitions, "", file));
}
