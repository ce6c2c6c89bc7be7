import { PRIMITIVES } from "../../runtime/schema/idl-words.js";
import { ExpressionParser } from "./expression-parser.js";
import { sourceOf } from "./recovering-parser.js";
import type { Declarator, Element, Expression, TypeSpec } from "./tree.js";
import { T } from "./vocabulary.js";

/** The grammar of types that have no body, and of declarators. */
export class TypeParser extends ExpressionParser {
  protected readonly typeSpec = this.RULE("typeSpec", (): TypeSpec => {
    return this.OR<TypeSpec>({
      ERR_MSG: "a type",
      DEF: [
        { ALT: () => this.SUBRULE(this.scopedName) },
        { ALT: () => this.SUBRULE(this.primitive) },
        { ALT: () => this.SUBRULE(this.template) },
      ],
    });
  });

  private readonly primitive = this.RULE("primitive", (): TypeSpec => {
    const at = this.here;
    let spelling = this.CONSUME(T.Primitive).image;
    this.MANY({
      GATE: () => spelling === "unsigned" || PRIMITIVES.has(`${spelling} ${this.LA(1).image}`),
      DEF: () => (spelling += ` ${this.CONSUME1(T.Primitive).image}`),
    });
    const primitive = PRIMITIVES.get(spelling);
    if (!primitive) {
      this.ACTION(() => this.syntaxError("unsigned must be followed by short, long or long long", at));
      this.ACTION(() => this.LA(1).image === "int" && this.SKIP_TOKEN());
    }
    return { kind: "primitive", primitive: primitive ?? "uint32", at };
  });

  private readonly template = this.RULE("template", (): TypeSpec => {
    const at = this.here;
    return this.OR<TypeSpec>([
      {
        ALT: () => {
          const kind = this.CONSUME(T.String).image as "string" | "wstring";
          const bound = this.OPTION(() => {
            this.CONSUME(T.OpenAngle);
            const size = this.SUBRULE(this.expression, { ARGS: [true] });
            this.SUBRULE(this.templateEnd);
            return size;
          });
          return { kind, bound, at };
        },
      },
      {
        ALT: () => {
          this.CONSUME(T.Sequence);
          this.CONSUME1(T.OpenAngle);
          return { kind: "sequence", element: this.SUBRULE(this.element), bound: this.SUBRULE(this.lastBound), at };
        },
      },
      {
        ALT: () => {
          this.CONSUME(T.Map);
          this.CONSUME2(T.OpenAngle);
          const key = this.SUBRULE1(this.element);
          this.CONSUME(T.Comma);
          return { kind: "map", key, value: this.SUBRULE2(this.element), bound: this.SUBRULE1(this.lastBound), at };
        },
      },
      {
        ALT: () => {
          this.CONSUME(T.Fixed);
          this.CONSUME3(T.OpenAngle);
          this.SUBRULE1(this.expression, { ARGS: [true] });
          this.SUBRULE2(this.lastBound);
          return { kind: "fixed", at };
        },
      },
    ]);
  });

  private readonly element = this.RULE("element", (): Element => {
    const before = this.SUBRULE(this.annotations);
    const type = this.nested(() => this.SUBRULE(this.typeSpec));
    const after = this.SUBRULE1(this.annotations);
    this.OPTION(() => {
      const message = "an array size cannot follow the element type of a collection; give the array a typedef";
      this.ACTION(() => this.syntaxError(message, this.here));
      this.SUBRULE(this.dimension);
    });
    return { type, annotations: this.ACTION(() => [...before, ...after]) };
  });

  /** An optional last argument, and the closing bracket. */
  private readonly lastBound = this.RULE("lastBound", (): Expression | undefined => {
    const bound = this.OPTION(() => {
      this.CONSUME(T.Comma);
      return this.SUBRULE(this.expression, { ARGS: [true] });
    });
    this.SUBRULE(this.templateEnd);
    return bound;
  });

  private readonly templateEnd = this.RULE("templateEnd", (): void => {
    const end = sourceOf(this.CONSUME(T.CloseAngle));
    this.ACTION(() => end.text === ">>" && this.beyondIdl("two closing brackets need a space between them", end));
  });

  private readonly dimension = this.RULE("dimension", (): Expression => {
    this.CONSUME(T.OpenBracket);
    const size = this.SUBRULE(this.expression);
    this.CONSUME(T.CloseBracket);
    return size;
  });

  /** Names with their array sizes. Any word will do for a member, since ROS 2 does not escape keywords. */
  protected readonly declarators = this.RULE("declarators", (): Declarator[] => {
    const declarators: Declarator[] = [];
    let start = 0;
    const declarator = (index: number): void => {
      start = this.position;
      const pointer = this.option(index, () => this.consume(index, T.Star)) !== undefined;
      const name = this.declared(this.consume(index, T.Word));
      // XTypes puts the annotations of an array's elements here. Without sizes they begin the next member.
      const annotations = this.option(index + 2, {
        GATE: () => this.#annotatesElements(),
        DEF: () => this.subrule(index, this.annotations),
      });
      const dimensions: Expression[] = [];
      this.many(index, () => dimensions.push(this.subrule(index, this.dimension)));
      declarators.push({ name, dimensions, pointer, annotations: annotations ?? [] });
    };
    declarator(1);
    this.MANY(() => {
      this.CONSUME(T.Comma);
      this.annotate(declarators.at(-1)!, start);
      declarator(2);
    });
    return declarators;
  });

  #annotatesElements(): boolean {
    let distance = 1;
    while (this.nextIs(T.At, distance) && this.nextIs(T.Word, distance + 1)) {
      distance += this.nextIs(T.OpenParen, distance + 2) && this.nextIs(T.CloseParen, distance + 4) ? 5 : 2;
    }
    return distance > 1 && this.nextIs(T.OpenBracket, distance);
  }
}
