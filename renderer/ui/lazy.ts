/** Returns a function that calls `compute` once, on first use. */
export function createLazy<Value>(compute: () => Value): () => Value {
  let cache: { value: Value } | undefined;
  return () => {
    cache ??= { value: compute() };
    return cache.value;
  };
}
