// Takes the place of lodash in the commands, which then start a twentieth sooner. It has the functions that Chevrotain
// imports, in the forms that Chevrotain calls: no shorthand callbacks, no property paths.
type Collection = object | string | null | undefined;
type List = readonly unknown[] | null | undefined;
type Callback = (value: unknown, key?: number | string) => unknown;
type Fields = Record<string, unknown>;

const listOf = (all: Collection): readonly unknown[] => (Array.isArray(all) ? all : values(all));

export const { assign } = Object;
export const { isArray } = Array;
export const noop = (): void => {};
export const identity = (value: unknown): unknown => value;
export const upperFirst = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const isEmpty = (all: Collection): boolean => listOf(all).length === 0;
export const isFunction = (value: unknown): boolean => typeof value === "function";
export const isObject = (value: unknown): boolean => Object(value) === value;
export const isRegExp = (value: unknown): boolean => value instanceof RegExp;
export const isString = (value: unknown): boolean => typeof value === "string";
export const isUndefined = (value: unknown): boolean => value === undefined;

export const clone = (value: object): object => (Array.isArray(value) ? value.slice() : { ...value });
export const has = (value: Collection, key: string): boolean => Object.hasOwn(Object(value) as object, key);
export const keys = (all: Collection): string[] => Object.keys(all ?? {});
export const values = (all: Collection): unknown[] => Object.values(all ?? {});

export const compact = (list: List): unknown[] => listOf(list).filter(Boolean);
export const difference = (list: List, others: List): unknown[] => reject(list, (value) => includes(others, value));
export const drop = (list: List, count = 1): unknown[] => listOf(list).slice(count);
export const dropRight = (list: List): unknown[] => listOf(list).slice(0, -1);
export const first = (list: List): unknown => list?.[0];
export const flatten = (list: List): unknown[] => listOf(list).flat();
export const indexOf = (list: List, value: unknown): number => listOf(list).indexOf(value);
export const last = (list: List): unknown => list?.at(-1);
export const uniq = (list: List): unknown[] => [...new Set(list)];

export const every = (all: Collection, test: Callback): boolean => listOf(all).every(test);
export const filter = (all: Collection, test: Callback): unknown[] => listOf(all).filter(test);
export const find = (all: Collection, test: Callback): unknown => listOf(all).find(test);
export const flatMap = (all: Collection, convert: Callback): unknown[] => map(all, convert).flat();
export const includes = (all: Collection, value: unknown): boolean => listOf(all).includes(value);
export const reject = (all: Collection, test: Callback): unknown[] => listOf(all).filter((value) => !test(value));
export const some = (all: Collection, test: Callback): boolean => listOf(all).some(test);

/** Stops when `visit` returns false. */
export function forEach(all: Collection, visit: Callback): void {
  if (Array.isArray(all)) all.some((value, index) => visit(value, index) === false);
  else keys(all).some((key) => visit((all as Fields)[key], key) === false);
}

export function map(all: Collection, convert: Callback): unknown[] {
  return Array.isArray(all) ? all.map(convert) : keys(all).map((key) => convert((all as Fields)[key], key));
}

export function reduce(all: Collection, add: (sum: unknown, ...item: unknown[]) => unknown, sum: unknown): unknown {
  forEach(all, (value, key) => void (sum = add(sum, value, key)));
  return sum;
}

export function groupBy(all: Collection, keyOf: (value: unknown) => string): Record<string, unknown[]> {
  const groups: Record<string, unknown[]> = {};
  for (const value of listOf(all)) (groups[keyOf(value)] ??= []).push(value);
  return groups;
}

export function pickBy(fields: Fields, test: Callback): Fields {
  const picked: Fields = {};
  for (const key in fields) if (test(fields[key])) picked[key] = fields[key];
  return picked;
}

export function defaults(fields: Fields, fallbacks: Fields): Fields {
  return { ...fallbacks, ...pickBy(fields, (value) => value !== undefined) };
}
