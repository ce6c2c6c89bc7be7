// The code that writes and reads one value of any type.
import {
  type ArrayType,
  type MapType,
  type NamedType,
  scopedName,
  type SequenceType,
  type Type,
  unaliased,
} from "../../runtime/schema/model.js";
import { isDelimited, minSize } from "../../runtime/schema/sizes.js";
import {
  elementUse,
  limitsOf,
  listElement,
  readBound,
  trimmedLength,
  type TypeUse,
} from "../../runtime/schema/uses.js";
import { type Constraints, numberKind, scalarDefault, scalarTypeOf } from "../../runtime/schema/values.js";
import { typeDescription } from "./description-text.js";
import type { FileScope } from "./file-scope.js";
import { call, literal, objectLiteral, quote } from "./literals.js";
import { numberCode } from "./numbers.js";
import { typeText } from "./type-text.js";

/** A type where it is used: as a member, or as a part of one. */
export interface Use extends TypeUse {
  /** For the names of variables and functions. */
  readonly name: string;
}

/** A pair of functions for a collection that is not a typed array. */
export interface CollectionPlan {
  readonly write: string;
  readonly read: string;
  readonly type: string;
  readonly isMap: boolean;
  readonly delimited: boolean;
  readonly writeLength: string;
  readonly readLength: string;
  readonly writeElement: readonly string[];
  readonly readElement: string;
  readonly readKey: string | undefined;
}

type Collection = ArrayType | SequenceType | MapType;

/** Plans the values of one file, and gathers the functions that they need. */
export class ValueCode {
  readonly collections: CollectionPlan[] = [];
  private readonly scope: FileScope;
  private readonly planned = new Map<string, CollectionPlan>();

  constructor(scope: FileScope) {
    this.scope = scope;
  }

  /** Statements. `offset` is where room is already made for a number. */
  write(use: Use, value: string, at: string, offset?: string): string[] {
    const range = rangeOf(use);
    const check = range ? [`${call("$.checkRange", value, ...range, at)};`] : [];
    const number = numberCode(use.type);
    if (number === undefined) return [`${this.writeCall(use, value, at)};`, ...check];
    if (offset !== undefined) return [number.put(offset, value, at), ...check];
    const variable = `${use.name}$at`;
    return [
      `const ${variable} = out.reserve(${number.size}, ${number.size});`,
      number.put(variable, value, at),
      ...check,
    ];
  }

  /** An expression. `offset` is where a number is already known to be. */
  read(use: Use, at: string, offset?: string): string {
    const range = rangeOf(use);
    const number = numberCode(use.type);
    const plain = number
      ? number.get(offset ?? `input.take(${number.size}, ${number.size})`, at)
      : this.readCall(use, at);
    const checked = range ? call("$.inRange", "input", plain, ...range, at) : plain;
    const type = unaliased(use.type);
    // An array cannot fail as a whole; its elements take the annotation.
    const canFail = range !== undefined || !(number || type.kind === "array");
    if (use.tryConstruct !== "use-default" || !canFail) return checked;
    return `input.tryConstruct<${typeText(this.scope, use.type)}>(() => ${checked}, () => ${this.fallback(use)})`;
  }

  /** An expression for the value that a payload lacks. */
  fallback(use: Use): string {
    if (scalarTypeOf(use.type)) return literal(scalarDefault(use.type, use));
    const text = (value: Constraints["defaultValue"]): string | undefined =>
      value === undefined ? undefined : literal(value);
    const constraints = objectLiteral({ defaultValue: text(use.defaultValue), min: text(use.min), max: text(use.max) });
    const callee = `$.fallback<${typeText(this.scope, use.type)}>`;
    return call(callee, "input", typeDescription(this.scope, use.type), constraints === "{}" ? undefined : constraints);
  }

  private writeCall(use: Use, value: string, at: string): string {
    const type = unaliased(use.type);
    if ("scope" in type) return call(this.scope.name(type, "write"), "out", value, at);
    switch (type.kind) {
      case "string":
      case "wstring":
        return call(type.kind === "string" ? "$.writeString" : "$.writeWideString", "out", value, at, type.bound);
      case "array":
      case "sequence":
      case "map": {
        const elements = elementsOf(type);
        if (elements === undefined) return call(this.collection(use, type).write, "out", value, at);
        if (type.kind === "array") return call("$.writeNumberArray", "out", elements, value, at, type.dimensions[0]);
        return call("$.writeNumberSequence", "out", elements, value, at, type.bound);
      }
      default:
        return call(type.kind === "wchar" ? "$.writeWideChar" : "$.writeLongDouble", "out", value, at);
    }
  }

  private readCall(use: Use, at: string): string {
    const type = unaliased(use.type);
    if ("scope" in type) return call(this.scope.name(type, "read"), "input", at);
    const trimmed = trimmedLength(use);
    switch (type.kind) {
      case "string":
      case "wstring": {
        const noun = type.kind === "string" ? "String" : "WideString";
        if (trimmed === undefined) return call(`$.read${noun}`, "input", at, type.bound);
        return call(`$.trim${noun}`, call(`$.read${noun}`, "input", at), trimmed);
      }
      case "array":
      case "sequence":
      case "map": {
        const elements = elementsOf(type);
        if (elements && type.kind === "array") return call("$.readNumberArray", "input", elements, type.dimensions[0]);
        const whole = elements
          ? call("$.readNumberSequence", "input", elements, at, readBound(use))
          : call(this.collection(use, type).read, "input", at);
        if (trimmed === undefined) return whole;
        return type.kind === "map" ? `new Map([...${whole}].slice(0, ${trimmed}))` : `${whole}.slice(0, ${trimmed})`;
      }
      default:
        return type.kind === "wchar" ? call("$.readWideChar", "input", at) : "$.readLongDouble(input)";
    }
  }

  /** Members that are laid out alike share their functions. */
  private collection(use: Use, type: Collection): CollectionPlan {
    const identity = `${identityOf(use.type)} ${use.tryConstruct} ${use.isRow} ${use.min} ${use.max}`;
    const known = this.planned.get(identity);
    if (known) return known;
    const plan = { ...this.scope.helper(use.name), ...this.collectionBody(use, type) };
    this.planned.set(identity, plan);
    this.collections.push(plan);
    return plan;
  }

  private collectionBody(use: Use, type: Collection): Omit<CollectionPlan, "write" | "read"> {
    const common = {
      type: typeText(this.scope, type),
      isMap: type.kind === "map",
      delimited: isDelimited(type) && !use.isRow,
    };
    if (type.kind === "map") {
      const key = { name: "key", type: type.key, tryConstruct: type.keyTryConstruct };
      const element = { name: "element", type: type.value, tryConstruct: type.valueTryConstruct };
      return {
        ...common,
        writeLength: call("$.writeCount", "out", "entries.size", type.bound),
        readLength: call("$.readCount", "input", minSize(type.key) + minSize(type.value), readBound(use)),
        writeElement: [...this.write(key, "key", quote("key")), ...this.write(element, "element", '""')],
        readKey: this.read(key, quote("key")),
        readElement: this.read(element, '""'),
      };
    }
    const isArray = type.kind === "array";
    const element = { name: "element", ...elementUse(use, type) };
    return {
      ...common,
      writeLength: isArray
        ? call("$.checkLength", "count", type.dimensions[0])
        : call("$.writeCount", "out", "count", type.bound),
      readLength: isArray
        ? String(type.dimensions[0])
        : call("$.readCount", "input", minSize(element.type), readBound(use)),
      writeElement: this.write(element, "elements[index]", "index"),
      readKey: undefined,
      readElement: this.read(element, "index"),
    };
  }
}

/** The runtime's name for the elements of a typed array. */
function elementsOf(type: Collection): string | undefined {
  const element = listElement(type);
  const kind = element && numberKind(element);
  return kind && `$.${kind}s`;
}

function rangeOf(use: Use): string[] | undefined {
  return limitsOf(use)?.map((limit) => literal(limit));
}

function identityOf(type: Type): string {
  return JSON.stringify(type, (_field, part: unknown) =>
    typeof part === "object" && part !== null && "scope" in part ? scopedName(part as NamedType) : part,
  );
}
