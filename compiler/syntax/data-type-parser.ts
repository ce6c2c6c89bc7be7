import type { Site } from "../diagnostics/source-file.js";
import { sourceOf } from "./recovering-parser.js";
import type * as Tree from "./tree.js";
import { TypeParser } from "./type-parser.js";
import { T } from "./vocabulary.js";

type DataType =
  Tree.StructDefinition | Tree.UnionDefinition | Tree.ForwardDefinition | Tree.EnumDefinition | Tree.BitsetDefinition;

/** The grammar of structs, unions, enums, bitmasks and bitsets. */
export class DataTypeParser extends TypeParser {
  protected readonly dataType = this.RULE("dataType", (): DataType => {
    return this.OR<DataType>([
      { ALT: () => this.SUBRULE(this.struct) },
      { ALT: () => this.SUBRULE(this.union) },
      { ALT: () => this.SUBRULE(this.enumeration) },
      { ALT: () => this.SUBRULE(this.bitset) },
    ]);
  });

  /** A type that may be declared in place. If so, it is added to `definitions` and referred to by name. */
  protected readonly inlineType = this.RULE(
    "inlineType",
    (definitions: Tree.Definition[], owner: Tree.Annotated): Tree.TypeSpec => {
      return this.OR<Tree.TypeSpec>({
        ERR_MSG: "a type",
        DEF: [
          { ALT: () => this.SUBRULE(this.typeSpec) },
          {
            ALT: () => {
              const type = this.SUBRULE(this.dataType);
              return this.ACTION(() => {
                // Without a body it is C's way to name a type: `struct Point origin;`.
                if (type.kind !== "forward") {
                  definitions.push(type);
                  this.parse.inlined.push({ owner, type });
                }
                return { kind: "name", absolute: false, parts: [type.name.text], at: type.name.at };
              });
            },
          },
        ],
      });
    },
  );

  /** Members up to their semicolon. There are no declarators where a type is declared alone. */
  protected readonly members = this.RULE("members", (definitions: Tree.Definition[]): Tree.Members => {
    const start = this.position;
    const owner: Tree.Annotated = { annotations: this.SUBRULE(this.annotations) };
    const type = this.SUBRULE(this.inlineType, { ARGS: [definitions, owner] });
    const alone = this.LA(0).tokenType === T.CloseBrace && this.nextIs(T.Semicolon);
    const declarators = alone ? [] : this.SUBRULE(this.declarators);
    this.semicolon(() => `the member ${declarators.at(-1)?.name.text}`);
    this.annotate(owner, start);
    return Object.assign(owner, { type, declarators });
  });

  private readonly base = this.RULE("base", (): Tree.ScopedName => {
    this.CONSUME(T.Colon);
    return this.SUBRULE(this.scopedName);
  });

  private readonly struct = this.RULE("struct", (): DataType => {
    this.CONSUME(T.Struct);
    const name = this.declared(this.CONSUME(T.Identifier));
    if (this.#isForward()) return { kind: "forward", of: "struct", name, annotations: [] };
    const base = this.OPTION(() => this.SUBRULE(this.base));
    const definitions: Tree.Definition[] = [];
    const members: Tree.Members[] = [];
    this.braced(() => this.items(() => members.push(this.SUBRULE(this.members, { ARGS: [definitions] }))));
    return { kind: "struct", name, base, definitions, members, annotations: [] };
  });

  private readonly union = this.RULE("union", (): DataType => {
    this.CONSUME(T.Union);
    const name = this.declared(this.CONSUME(T.Identifier));
    if (this.#isForward()) return { kind: "forward", of: "union", name, annotations: [] };
    const definitions: Tree.Definition[] = [];
    this.CONSUME(T.Switch);
    const start = this.position;
    this.CONSUME(T.OpenParen);
    const owner: Tree.Annotated = { annotations: this.SUBRULE(this.annotations) };
    const type = this.nested(() => this.SUBRULE(this.inlineType, { ARGS: [definitions, owner] }));
    this.takeCommentAnnotations(owner, start);
    this.CONSUME(T.CloseParen);
    const cases: Tree.Case[] = [];
    this.#refuseEmpty(name, "case");
    this.braced(() => this.items(() => cases.push(this.SUBRULE(this.unionCase, { ARGS: [definitions] }))));
    return { kind: "union", name, discriminator: Object.assign(owner, { type }), definitions, cases, annotations: [] };
  });

  private readonly unionCase = this.RULE("unionCase", (definitions: Tree.Definition[]): Tree.Case => {
    const start = this.position;
    const heading: Tree.Annotated = { annotations: this.SUBRULE(this.annotations) };
    const labels: Tree.Expression[] = [];
    const defaults: Site[] = [];
    this.AT_LEAST_ONE({
      ERR_MSG: "'case' or 'default'",
      DEF: () => {
        this.OR([
          { ALT: () => defaults.push(sourceOf(this.CONSUME(T.Default))) },
          {
            ALT: () => {
              this.CONSUME(T.Case);
              return labels.push(this.SUBRULE(this.expression));
            },
          },
        ]);
        this.CONSUME(T.Colon);
      },
    });
    const member = this.SUBRULE(this.members, { ARGS: [definitions] });
    return this.ACTION(() => {
      member.annotations = [...heading.annotations, ...member.annotations];
      this.annotate(member, start);
      if (member.declarators.length !== 1) this.parse.reporter.error("syntax", "a case has one member", member.type.at);
      return Object.assign(member, { labels, defaults });
    });
  });

  private readonly enumeration = this.RULE("enumeration", (): DataType => {
    const kind = this.CONSUME(T.Enum).image as "enum" | "bitmask";
    const name = this.declared(this.CONSUME(T.Identifier));
    const enumerators: Tree.Enumerator[] = [];
    this.#refuseEmpty(name, kind === "enum" ? "enumerator" : "flag");
    this.braced(() => this.MANY(() => enumerators.push(this.SUBRULE(this.enumerator))));
    return { kind, name, enumerators, annotations: [] };
  });

  private readonly enumerator = this.RULE("enumerator", (): Tree.Enumerator => {
    const start = this.position;
    const annotations = this.SUBRULE(this.annotations);
    const name = this.declared(this.CONSUME(T.Word));
    const value = this.OPTION(() => {
      this.CONSUME(T.Equals);
      return this.SUBRULE(this.expression);
    });
    if (!this.nextIs(T.CloseBrace)) this.CONSUME(T.Comma);
    const enumerator = { name, value, annotations };
    this.annotate(enumerator, start);
    return enumerator;
  });

  private readonly bitset = this.RULE("bitset", (): DataType => {
    this.CONSUME(T.Bitset);
    const name = this.declared(this.CONSUME(T.Identifier));
    const base = this.OPTION(() => this.SUBRULE(this.base));
    const fields: Tree.Bitfield[] = [];
    this.braced(() => this.items(() => fields.push(this.SUBRULE(this.bitfield))));
    return { kind: "bitset", name, base, fields, annotations: [] };
  });

  private readonly bitfield = this.RULE("bitfield", (): Tree.Bitfield => {
    const start = this.position;
    const annotations = this.SUBRULE(this.annotations);
    this.CONSUME(T.Bitfield);
    this.CONSUME(T.OpenAngle);
    const width = this.SUBRULE(this.expression, { ARGS: [true] });
    const holder = this.OPTION(() => {
      this.CONSUME(T.Comma);
      return this.SUBRULE(this.typeSpec);
    });
    this.CONSUME(T.CloseAngle);
    const names: Tree.Name[] = [];
    this.MANY({
      GATE: () => !this.nextIs(T.Bitfield),
      DEF: () => {
        names.push(this.declared(this.CONSUME(T.Word)));
        this.OPTION1(() => this.CONSUME1(T.Comma));
      },
    });
    this.semicolon(() => "the bitfield");
    const field = { width, holder, names, annotations };
    this.annotate(field, start);
    return field;
  });

  #refuseEmpty({ text, at }: Tree.Name, part: string): void {
    if (this.nextIs(T.CloseBrace, 2)) this.parse.reporter.error("syntax", `${text} needs at least one ${part}`, at);
  }

  #isForward(): boolean {
    return (
      this.nextIs(T.Semicolon) || this.nextIs(T.Star) || (this.nextIs(T.Identifier) && !this.nextIs(T.OpenParen, 2))
    );
  }
}
