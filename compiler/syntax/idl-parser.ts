import { EOF } from "chevrotain";
import { didYouMean } from "../diagnostics/suggestion.js";
import { DataTypeParser } from "./data-type-parser.js";
import type * as Tree from "./tree.js";
import { T } from "./vocabulary.js";

const MODIFIER = /^(?:abstract|local|custom)$/;
const WITH_EXPORTS = /^(?:interface|valuetype|eventtype|exception|native)$/;
const COMPONENT = /^(?:component|home|porttype|connector)$/;
const REPOSITORY = /^(?:import|typeid|typeprefix)$/;
const OPERATION_PREFIX = /^(?:oneway|readonly|attribute|public|private|in|out|inout)$/;
const DEFINITION_KEYWORDS = "module struct union enum bitmask bitset typedef const interface exception".split(" ");

/** The grammar of a whole file. */
export class IdlParser extends DataTypeParser {
  /** With `validate`, Chevrotain checks the grammar, which takes longer than compiling a small file. */
  constructor(validate = false) {
    super(validate);
    this.performSelfAnalysis();
  }

  readonly specification = this.RULE("specification", (): Tree.Definition[] => {
    const definitions: Tree.Definition[] = [];
    for (;;) {
      this.#definitions(definitions, () => this.SUBRULE(this.definition, { ARGS: [definitions] }));
      if (this.nextIs(EOF)) return definitions;
      this.syntaxError("this '}' has no matching '{'", this.here);
      this.SKIP_TOKEN();
    }
  });

  /** Adds a definition to `definitions`. `other` parses what else the enclosing body may hold. */
  private readonly definition = this.RULE("definition", (definitions: Tree.Definition[], other?: () => void): void => {
    const start = this.position;
    const annotations = this.SUBRULE(this.annotations);
    const definition = this.OR<Exclude<Tree.Definition, Tree.KeyPragma> | undefined>([
      { ALT: () => this.SUBRULE(this.dataType) },
      { ALT: () => this.SUBRULE(this.module) },
      { ALT: () => this.SUBRULE(this.typedef, { ARGS: [definitions] }) },
      { ALT: () => this.SUBRULE(this.constant) },
      { ALT: () => this.SUBRULE(this.annotationDefinition) },
      { GATE: () => this.#startsForeign(), ALT: () => this.SUBRULE(this.foreign) },
      { ALT: () => void this.ACTION(() => (other ? other() : this.#skipOther())) },
    ]);
    this.ACTION(() => {
      if (!definition) return void this.parse.commentAnnotations.take(start, this.position - 1);
      const { text } = definition.kind === "typedef" ? definition.declarators.at(-1)!.name : definition.name;
      this.semicolon(() => `the declaration of ${text}`);
      definition.annotations = [...annotations, ...definition.annotations];
      this.annotate(definition, start);
      definitions.push(definition);
    });
  });

  private readonly module = this.RULE("module", (): Tree.ModuleDefinition => {
    this.CONSUME(T.Module);
    const name = this.declared(this.CONSUME(T.Identifier));
    if (this.nextIs(T.OpenAngle)) {
      this.parse.reporter.abandon("unsupported", `the template module ${name.text} is not supported`, name.at);
    }
    const definitions: Tree.Definition[] = [];
    this.braced(() => this.#definitions(definitions, () => this.SUBRULE(this.definition, { ARGS: [definitions] })));
    return { kind: "module", name, definitions, annotations: [] };
  });

  private readonly typedef = this.RULE("typedef", (definitions: Tree.Definition[]): Tree.TypedefDefinition => {
    this.CONSUME(T.Typedef);
    const owner: Tree.Annotated = { annotations: this.SUBRULE(this.annotations) };
    const type = this.SUBRULE(this.inlineType, { ARGS: [definitions, owner] });
    // Unlike a member, a type cannot have a keyword for its name.
    if (!this.RECORDING_PHASE && !this.nextIs(T.Identifier)) this.CONSUME(T.Identifier);
    return Object.assign(owner, { kind: "typedef" as const, type, declarators: this.SUBRULE(this.declarators) });
  });

  private readonly constant = this.RULE("constant", (): Tree.ConstDefinition => {
    this.CONSUME(T.Const);
    const type = this.SUBRULE(this.typeSpec);
    const name = this.declared(this.CONSUME(T.Word));
    this.CONSUME(T.Equals);
    return { kind: "const", name, type, value: this.SUBRULE(this.expression), annotations: [] };
  });

  private readonly annotationDefinition = this.RULE("annotationDefinition", (): Tree.AnnotationDefinition => {
    this.CONSUME(T.AtAnnotation);
    this.CONSUME(T.Identifier);
    const word = this.CONSUME(T.Word);
    // The standard's own annotations have keywords for names.
    const name = word.image === "default" ? { text: word.image, at: this.here } : this.declared(word);
    const definitions: Tree.Definition[] = [];
    const parameters: Tree.AnnotationParameter[] = [];
    const parameter = (): void => void parameters.push(this.SUBRULE(this.annotationParameter));
    if (this.RECORDING_PHASE) parameter();
    this.braced(() => this.items(() => this.SUBRULE(this.definition, { ARGS: [definitions, parameter] })));
    return { kind: "annotation", name, definitions, parameters, annotations: [] };
  });

  private readonly annotationParameter = this.RULE("annotationParameter", (): Tree.AnnotationParameter => {
    this.#skipPrefixes();
    const type = this.SUBRULE(this.typeSpec);
    const name = this.declared(this.CONSUME(T.Word));
    const defaultValue = this.OPTION(() => this.SUBRULE(this.defaultValue));
    this.semicolon(() => `the parameter ${name.text}`);
    return { name, type, defaultValue };
  });

  private readonly defaultValue = this.RULE("defaultValue", (): Tree.Expression => {
    this.CONSUME(T.Default);
    return this.SUBRULE(this.expression);
  });

  private readonly foreign = this.RULE("foreign", (): Tree.ForeignDefinition => {
    this.OPTION({ GATE: () => MODIFIER.test(this.LA(1).image), DEF: () => this.CONSUME(T.Identifier) });
    const keyword = this.CONSUME1(T.Identifier).image;
    const name = this.declared(this.CONSUME2(T.Identifier));
    const bases: Tree.ScopedName[] = [];
    const definitions: Tree.Definition[] = [];
    const foreign = { kind: "foreign" as const, keyword, name, bases, definitions, annotations: [] };
    if (this.nextIs(T.Semicolon)) return keyword === "native" ? foreign : { ...foreign, definitions: undefined };
    this.MANY({
      GATE: () => !this.nextIs(T.Identifier) || this.LA(1).image === "supports",
      DEF: () => {
        this.OR([T.Colon, T.Comma, T.Identifier].map((type) => ({ ALT: () => this.consume(3, type) })));
        this.ACTION(() => this.LA(1).image === "truncatable" && this.SKIP_TOKEN());
        bases.push(this.SUBRULE(this.scopedName));
      },
    });
    const boxed = keyword === "valuetype" && !this.nextIs(T.OpenBrace);
    if (boxed || this.RECORDING_PHASE) this.SUBRULE(this.inlineType, { ARGS: [[], foreign] });
    if (boxed) return foreign;
    const operation = (): void => this.SUBRULE(this.operation, { ARGS: [definitions] });
    const item = (): unknown =>
      keyword === "exception"
        ? this.SUBRULE(this.members, { ARGS: [definitions] })
        : this.SUBRULE(this.definition, { ARGS: [definitions, operation] });
    this.braced(() => this.#definitions(definitions, item));
    return foreign;
  });

  /** An operation, an attribute, or a state member or factory of a value type. Nothing is kept of it. */
  private readonly operation = this.RULE("operation", (definitions: Tree.Definition[]): void => {
    this.#skipPrefixes();
    this.SUBRULE(this.inlineType, { ARGS: [definitions, { annotations: [] }] });
    this.SUBRULE(this.declarators);
    this.OPTION(() => {
      this.CONSUME(T.OpenParen);
      this.MANY_SEP({
        SEP: T.Comma,
        DEF: () => {
          this.SUBRULE(this.annotations);
          this.#skipPrefixes();
          this.SUBRULE1(this.annotations);
          this.SUBRULE(this.typeSpec);
          this.declared(this.CONSUME(T.Word));
        },
      });
      this.CONSUME(T.CloseParen);
    });
    this.MANY({
      GATE: () => /^(?:(?:get|set)?raises|context)$/.test(this.LA(1).image),
      DEF: () => {
        this.CONSUME(T.Identifier);
        this.CONSUME1(T.OpenParen);
        this.MANY_SEP1({ SEP: T.Comma, DEF: () => this.SUBRULE(this.expression) });
        this.CONSUME1(T.CloseParen);
      },
    });
    this.OPTION1(() => this.SUBRULE(this.defaultValue));
    this.semicolon(() => "the operation");
  });

  /** Parses items into `definitions`, and puts the pragmas among them there too. */
  #definitions(definitions: Tree.Definition[], item: () => unknown): void {
    const takePragmas = (): void => {
      for (const pragma of this.parse.pragmas.take(0, this.position)) definitions.push(pragma);
    };
    this.items(() => {
      this.ACTION(takePragmas);
      item();
    });
    this.ACTION(takePragmas);
  }

  #startsForeign(): boolean {
    const distance = MODIFIER.test(this.LA(1).image) ? 2 : 1;
    return WITH_EXPORTS.test(this.LA(distance).image) && this.nextIs(T.Word, distance + 1);
  }

  #skipPrefixes(): void {
    const startsType = (): boolean => [T.Word, T.At, T.Scope].some((type) => this.nextIs(type, 2));
    while (OPERATION_PREFIX.test(this.LA(1).image) && startsType()) this.SKIP_TOKEN();
  }

  /** Passes over the parts of CORBA that declare no data type, and over what is no definition at all. */
  #skipOther(): void {
    const { here, position } = this;
    const { image } = this.LA(1);
    const known = COMPONENT.test(image) || REPOSITORY.test(image);
    if (!known) {
      const found = this.nextIs(EOF) ? "the end of the file" : `'${image}'`;
      const hint = this.nextIs(T.Identifier) ? didYouMean(image, DEFINITION_KEYWORDS) : "";
      this.syntaxError(`expected a declaration, such as a module or struct, but found ${found}${hint}`, here);
    } else if (image === "import") {
      this.parse.reporter.warning("not-generated", "import is ignored; use #include", here);
    } else if (COMPONENT.test(image)) {
      this.parse.reporter.warning("not-generated", `${image} ${this.LA(2).image} is not generated`, here);
    }
    this.skipItem(position);
    if (!known) this.lose(position);
  }
}
