export function* splitIntoChunks<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

export function sumBy<Item>(items: Iterable<Item>, getValue: (item: Item) => number | boolean | undefined): number {
  let sum = 0;
  for (const item of items) sum += Number(getValue(item) ?? 0);
  return sum;
}

/** Caches `compute` by its argument, for the lifetime of the returned function. */
export function memoize<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new Map<Key, Value>();
  return key => {
    if (!cache.has(key)) cache.set(key, compute(key));
    return cache.get(key) as Value;
  };
}

/** Copies only the named fields, so that a serializer lists all that it writes. */
export function pickFields<Item, Key extends keyof Item>(item: Item, keys: readonly Key[]): Pick<Item, Key> {
  const fields = {} as Pick<Item, Key>;
  for (const key of keys) fields[key] = item[key];
  return fields;
}
