// The numeric types that have a typed array.
import * as check from "./checks.js";
import type { Elements } from "./typed-arrays.js";

/** The elements of a `Int8Array`. */
export const int8s: Elements<Int8Array> = {
  name: "Int8Array",
  size: 1,
  Array: Int8Array,
  check: check.int8,
  get: (view, offset) => view.getInt8(offset),
  set: (view, offset, value: number) => view.setInt8(offset, value),
};

/** The elements of a `Uint8Array`. */
export const uint8s: Elements<Uint8Array> = {
  name: "Uint8Array",
  size: 1,
  Array: Uint8Array,
  check: check.uint8,
  get: (view, offset) => view.getUint8(offset),
  set: (view, offset, value: number) => view.setUint8(offset, value),
};

/** The elements of a `Int16Array`. */
export const int16s: Elements<Int16Array> = {
  name: "Int16Array",
  size: 2,
  Array: Int16Array,
  check: check.int16,
  get: (view, offset, littleEndian) => view.getInt16(offset, littleEndian),
  set: (view, offset, value: number, littleEndian) => view.setInt16(offset, value, littleEndian),
};

/** The elements of a `Uint16Array`. */
export const uint16s: Elements<Uint16Array> = {
  name: "Uint16Array",
  size: 2,
  Array: Uint16Array,
  check: check.uint16,
  get: (view, offset, littleEndian) => view.getUint16(offset, littleEndian),
  set: (view, offset, value: number, littleEndian) => view.setUint16(offset, value, littleEndian),
};

/** The elements of a `Int32Array`. */
export const int32s: Elements<Int32Array> = {
  name: "Int32Array",
  size: 4,
  Array: Int32Array,
  check: check.int32,
  get: (view, offset, littleEndian) => view.getInt32(offset, littleEndian),
  set: (view, offset, value: number, littleEndian) => view.setInt32(offset, value, littleEndian),
};

/** The elements of a `Uint32Array`. */
export const uint32s: Elements<Uint32Array> = {
  name: "Uint32Array",
  size: 4,
  Array: Uint32Array,
  check: check.uint32,
  get: (view, offset, littleEndian) => view.getUint32(offset, littleEndian),
  set: (view, offset, value: number, littleEndian) => view.setUint32(offset, value, littleEndian),
};

/** The elements of a `BigInt64Array`. */
export const int64s: Elements<BigInt64Array> = {
  name: "BigInt64Array",
  size: 8,
  Array: BigInt64Array,
  check: check.int64,
  get: (view, offset, littleEndian) => view.getBigInt64(offset, littleEndian),
  set: (view, offset, value: bigint, littleEndian) => view.setBigInt64(offset, value, littleEndian),
};

/** The elements of a `BigUint64Array`. */
export const uint64s: Elements<BigUint64Array> = {
  name: "BigUint64Array",
  size: 8,
  Array: BigUint64Array,
  check: check.uint64,
  get: (view, offset, littleEndian) => view.getBigUint64(offset, littleEndian),
  set: (view, offset, value: bigint, littleEndian) => view.setBigUint64(offset, value, littleEndian),
};

/** The elements of a `Float32Array`. */
export const float32s: Elements<Float32Array> = {
  name: "Float32Array",
  size: 4,
  Array: Float32Array,
  check: check.float32,
  get: (view, offset, littleEndian) => view.getFloat32(offset, littleEndian),
  set: (view, offset, value: number, littleEndian) => view.setFloat32(offset, value, littleEndian),
};

/** The elements of a `Float64Array`. */
export const float64s: Elements<Float64Array> = {
  name: "Float64Array",
  size: 8,
  Array: Float64Array,
  check: check.float64,
  get: (view, offset, littleEndian) => view.getFloat64(offset, littleEndian),
  set: (view, offset, value: number, littleEndian) => view.setFloat64(offset, value, littleEndian),
};
