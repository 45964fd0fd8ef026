/** The byte range of an object member, an array item or a line's root value. */
export class Span {
  /** Empty for an array item or a root value. */
  declare readonly key: string;
  /** The offset of the key, or `valueStart` if there is none. */
  declare readonly start: number;
  declare readonly valueStart: number;
  declare end: number;
  /** The offsets of the adjacent siblings, selected or not, or -1. They locate the comma to remove with this span. */
  declare readonly previousEnd: number;
  declare nextStart: number;
  /** The first selected child and the next selected sibling. A linked list allocates less than arrays. */
  declare first: Span | undefined;
  declare next: Span | undefined;

  // `declare` above, since fields that start out undefined make V8 store these numbers less compactly.
  constructor(key: string, start: number, valueStart: number, previousEnd: number) {
    this.key = key;
    this.start = start;
    this.valueStart = valueStart;
    this.end = valueStart;
    this.previousEnd = previousEnd;
    this.nextStart = -1;
    this.first = undefined;
    this.next = undefined;
  }

  get(key: string): Span | undefined {
    let child = this.first;
    while (child !== undefined && child.key !== key) child = child.next;
    return child;
  }
}
