/**
 * Stores big-endian whatever it is asked. With it, generated code can name the usual byte order as a constant,
 * which V8 compiles to a plain store.
 */
export class SwappingView extends DataView<ArrayBufferLike> {
  override setInt16(offset: number, value: number): void {
    super.setInt16(offset, value);
  }

  override setUint16(offset: number, value: number): void {
    super.setUint16(offset, value);
  }

  override setInt32(offset: number, value: number): void {
    super.setInt32(offset, value);
  }

  override setUint32(offset: number, value: number): void {
    super.setUint32(offset, value);
  }

  override setFloat32(offset: number, value: number): void {
    super.setFloat32(offset, value);
  }

  override setFloat64(offset: number, value: number): void {
    super.setFloat64(offset, value);
  }

  override setBigInt64(offset: number, value: bigint): void {
    super.setBigInt64(offset, value);
  }

  override setBigUint64(offset: number, value: bigint): void {
    super.setBigUint64(offset, value);
  }
}
