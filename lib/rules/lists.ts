export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const unique = <Item>(items: Iterable<Item>): Item[] => [...new Set(items)];

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, n) => total + n, 0);

export const sameSet = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.toSorted().join() === b.toSorted().join();

/**
 * Everything reachable from `roots`, each after what it rests on, and the cycles met on the way.
 * It keeps its own stack, because a plan can be one chain of ten thousand cards.
 */
export function inOrder<Item>(roots: Iterable<Item>, restsOn: (item: Item) => readonly Item[]) {
  const order: Item[] = [];
  const cycles: Item[][] = [];
  const finished = new Map<Item, boolean>();
  const path: { item: Item; below: readonly Item[]; next: number }[] = [];
  const enter = (item: Item) => {
    const below = restsOn(item);
    finished.set(item, below.length === 0);
    if (below.length === 0) order.push(item);
    else path.push({ item, below, next: 0 });
  };
  for (const root of roots) {
    if (!finished.has(root)) enter(root);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const item = top.below[top.next++];
      if (item === undefined) {
        finished.set(top.item, true);
        order.push(top.item);
        path.pop();
      } else if (!finished.has(item)) enter(item);
      else if (!finished.get(item))
        cycles.push(path.slice(path.findIndex((step) => step.item === item)).map((step) => step.item));
    }
  }
  return { order, cycles };
}
