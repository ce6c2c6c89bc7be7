declare module "*.hbs" {
  /** Precompiled by templates/precompile.js. */
  const template: (context: object, options?: import("handlebars").RuntimeOptions) => string;
  export default template;
}
