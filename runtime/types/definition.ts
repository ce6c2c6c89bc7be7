import type { Step } from "../cdr/fault.js";
import type { Reader } from "../cdr/reader.js";
import type { Writer } from "../cdr/writer.js";
import type { Extensibility, StructType, UnionType } from "../schema/model.js";
import type { InstanceId } from "./codec.js";

/** Checks and writes a value. `at` is its step in the path of an error. */
export type Write = (out: Writer, value: unknown, at: Step) => void;

/** Reads a value. */
export type Read<Value> = (input: Reader, at: Step) => Value;

/** How one whole member of a key is serialized. */
export interface KeyMember {
  readonly path: string;
  readonly write: (out: Writer, value: unknown) => void;
  readonly read: (input: Reader) => unknown;
}

/** The part of a data type that is particular to it. All else follows from its model. */
export interface Definition<Value, Key> {
  readonly typeName: string;
  readonly extensibility: Extensibility;
  readonly keys: readonly string[];
  /** Topic names follow the rules of ROS 2. */
  readonly ros2?: boolean;
  /** Called once, when first needed. */
  readonly model: () => StructType | UnionType;
  readonly write: Write;
  readonly read: Read<Value>;
  /** Each leaf of the key, and each of the type's own members that has leaves in it. */
  readonly keyMembers?: readonly KeyMember[];
  /** A quicker way to the instance than its serialized key. */
  readonly instanceId?: (key: Key) => InstanceId;
}
