import Handlebars from "handlebars";

/** Turns a template into the module that `import template from "./name.hbs"` loads. */
export function templateModule(text) {
  const specification = Handlebars.precompile(text, { strict: true, noEscape: true, knownHelpersOnly: true });
  return `import Handlebars from "handlebars/runtime.js";\nexport default Handlebars.template(${specification});\n`;
}
