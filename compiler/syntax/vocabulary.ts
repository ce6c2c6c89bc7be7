import { createToken, Lexer, type IToken, type TokenType } from "chevrotain";
import type { Notes, Token } from "../preprocess/token.js";

/** A preprocessed token as the parser sees it. */
export interface Terminal extends IToken {
  readonly source: Token;
  /** Those of its source, until a declaration takes their text. */
  notes: Notes | undefined;
}

/** Every token type, for the parser's constructor. */
export const VOCABULARY: TokenType[] = [];
const bySpelling = new Map<string, TokenType>();

function category(name: string, label: string, ...categories: TokenType[]): TokenType {
  const type = createToken({ name, label, categories, pattern: Lexer.NA });
  VOCABULARY.push(type);
  return type;
}

function spelt(name: string, spellings: string, ...categories: TokenType[]): TokenType {
  const type = category(name, `'${spellings.split(" ")[0]}'`, ...categories);
  for (const spelling of spellings.split(" ")) bySpelling.set(spelling, type);
  return type;
}

const Word = category("Word", "a name");
const Operator = category("Operator", "an operator");
const Sign = category("Sign", "a sign");

/** The token types. A `Word` is an identifier or any keyword. */
export const T = {
  Word,
  Operator,
  Sign,
  Identifier: category("Identifier", "a name", Word),
  Number: category("Number", "a number"),
  Text: category("Text", "a string"),
  Character: category("Character", "a character"),
  Unexpected: category("Unexpected", "nothing"),
  AtAnnotation: category("AtAnnotation", "'@annotation'"),

  Module: spelt("Module", "module", Word),
  Struct: spelt("Struct", "struct", Word),
  Union: spelt("Union", "union", Word),
  Switch: spelt("Switch", "switch", Word),
  Case: spelt("Case", "case", Word),
  Default: spelt("Default", "default", Word),
  Enum: spelt("Enum", "enum bitmask", Word),
  Bitset: spelt("Bitset", "bitset", Word),
  Bitfield: spelt("Bitfield", "bitfield", Word),
  Typedef: spelt("Typedef", "typedef", Word),
  Const: spelt("Const", "const", Word),
  Sequence: spelt("Sequence", "sequence", Word),
  Map: spelt("Map", "map", Word),
  Fixed: spelt("Fixed", "fixed", Word),
  String: spelt("String", "string wstring", Word),
  Primitive: spelt("Primitive", "long short unsigned float double char wchar boolean octet", Word),
  Boolean: spelt("Boolean", "TRUE FALSE", Word),

  OpenBrace: spelt("OpenBrace", "{"),
  CloseBrace: spelt("CloseBrace", "}"),
  OpenParen: spelt("OpenParen", "("),
  CloseParen: spelt("CloseParen", ")"),
  OpenBracket: spelt("OpenBracket", "["),
  CloseBracket: spelt("CloseBracket", "]"),
  OpenAngle: spelt("OpenAngle", "<"),
  CloseAngle: spelt("CloseAngle", ">"),
  Semicolon: spelt("Semicolon", ";"),
  Colon: spelt("Colon", ":"),
  Scope: spelt("Scope", "::"),
  Comma: spelt("Comma", ","),
  Equals: spelt("Equals", "="),
  At: spelt("At", "@"),
  Star: spelt("Star", "*", Operator),
  Additive: spelt("Additive", "+ -", Operator, Sign),
  Tilde: spelt("Tilde", "~", Sign),
  Binary: spelt("Binary", "| ^ & << / %", Operator),
};

const BY_KIND = { number: T.Number, string: T.Text, char: T.Character, word: T.Identifier };

/** Files older than IDL 4 use its keywords as names, so those are keywords only where nothing else fits. */
function isPlainName(tokens: readonly Token[], index: number): boolean {
  const { text } = tokens[index]!;
  if (text === "map" || text === "fixed" || text === "bitfield") return tokens[index + 1]?.text !== "<";
  return (text === "bitmask" || text === "bitset") && !opensBody(tokens, index);
}

/** Whether a name and then `{` or `:` follow. */
function opensBody(tokens: readonly Token[], index: number): boolean {
  const after = tokens[index + 2]?.text;
  return tokens[index + 1]?.kind === "word" && (after === "{" || after === ":");
}

/** The type of the token at `index`. */
export function classify(tokens: readonly Token[], index: number): TokenType {
  const { kind, text } = tokens[index]!;
  if (text === "@" && /^annotation$/i.test(tokens[index + 1]?.text ?? "") && opensBody(tokens, index + 1)) {
    return T.AtAnnotation;
  }
  // OpenSplice also takes `Sequence<T>`, which cannot be a name.
  const type = bySpelling.get(
    kind === "word" && tokens[index + 1]?.text === "<" && text === "Sequence" ? "sequence" : text,
  );
  if (type && !(kind === "word" && isPlainName(tokens, index))) return type;
  return kind in BY_KIND ? BY_KIND[kind as keyof typeof BY_KIND] : T.Unexpected;
}
