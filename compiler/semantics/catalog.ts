import { scopedName, type Declaration } from "../../runtime/schema/model.js";
import type { Reporter } from "../diagnostics/reporter.js";
import { describeSite, type Site } from "../diagnostics/source-file.js";
import { isDeclaration, sameDeclaration } from "./sameness.js";

/** A declaration and where it came from. */
export interface Listing {
  readonly declaration: Declaration;
  readonly at: Site;
  readonly inputs: string[];
}

/** The declarations of all inputs, each scoped name once. */
export class Catalog {
  readonly listings = new Map<string, Listing>();
  readonly #reporter: Reporter;

  constructor(reporter: Reporter) {
    this.#reporter = reporter;
  }

  add(input: string, declarations: ReadonlyMap<Declaration, Site>): void {
    const added: Declaration[] = [];
    const replacements = new Map<object, Declaration>();
    for (const [declaration, at] of declarations) {
      const name = scopedName(declaration);
      const earlier = this.listings.get(name);
      if (!earlier) {
        this.listings.set(name, { declaration, at, inputs: [input] });
        added.push(declaration);
      } else if (sameDeclaration(earlier.declaration, declaration)) {
        if (earlier.inputs.at(-1) !== input) earlier.inputs.push(input);
        replacements.set(declaration, earlier.declaration);
      } else {
        const sameText = earlier.at.file === at.file && earlier.at.offset === at.offset;
        const message = sameText
          ? `${name} is not the same for ${earlier.inputs[0]} and ${input}: their macros, pragmas or other declarations change it`
          : `${name} is also declared ${describeSite(earlier.at, at)}, and differently`;
        this.#reporter.error("conflicting-declaration", message, at);
      }
    }
    if (replacements.size > 0) for (const declaration of added) relink(declaration, replacements);
  }
}

/** Points a new declaration at the copies that earlier inputs made of what it refers to. */
function relink(part: object, replacements: ReadonlyMap<object, Declaration>): void {
  const fields = part as Record<string, unknown>;
  for (const [key, value] of Object.entries(fields)) {
    if (typeof value !== "object" || value === null || key === "scope" || key === "keyPaths") continue;
    if (isDeclaration(value)) fields[key] = replacements.get(value) ?? value;
    else relink(value, replacements);
  }
}
