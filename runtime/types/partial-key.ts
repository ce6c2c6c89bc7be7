type Leaf = string | number | bigint | boolean | undefined | ArrayBufferView | readonly unknown[];

/**
 * What a sample's type alone says of its key: it has some of the members, at any depth. A union's key is its
 * discriminator, which its samples need not have, so nothing is known of it.
 */
export type PartialKey<Value> = [Value] extends [infer Same] ? SomeOf<Same> : never;

// Reached through `infer`, or TypeScript would infer the `T` of a `Topic<T>` from the key.
type SomeOf<Value> = unknown extends Value
  ? unknown
  : Value extends Leaf | ReadonlyMap<unknown, unknown>
    ? Value
    : Value extends { readonly case: string | null }
      ? unknown
      : { [Name in keyof Value]?: SomeOf<Value[Name]> };
