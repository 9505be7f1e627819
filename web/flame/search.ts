import { childrenEnd, end, type Name, type Shape } from "./boxes";

export interface Matches {
  names: Set<Name>;
  /** The boxes that have a match at or below them. */
  leading: Set<Shape>;
  /** The matches that are below no other, so that each path counts once. */
  outermost: Shape[];
  /** False if frames that the file leaves out might match too. */
  exact: boolean;
}

function compile(pattern: string): RegExp | undefined {
  try {
    return new RegExp(pattern, pattern === pattern.toLowerCase() ? "i" : "");
  } catch {
    return undefined;
  }
}

/** Names are full of brackets, so a pattern matches as plain text too. */
export function matchesPattern(pattern: string): (name: Pick<Name, "full" | "place">) => boolean {
  const expression = compile(pattern);
  const matches = (text: string) =>
    text !== "" && (text.includes(pattern) || (expression?.test(text) ?? false));
  return (name) => matches(name.full) || matches(name.place);
}

export function search(boxes: Shape[], accepts: (name: Name) => boolean): Matches {
  const names = new Set([...new Set(boxes.slice(1).map((box) => box.name))].filter(accepts));
  const matches: Matches = { names, leading: new Set(), outermost: [], exact: true };
  let covered = 0;
  for (const box of boxes) {
    if (box.start < covered) continue;
    if (names.has(box.name)) {
      matches.outermost.push(box);
      covered = end(box);
    } else if (childrenEnd(box) < end(box) - box.own) {
      matches.exact = false;
    }
  }
  for (const box of [...boxes].reverse()) {
    if (names.has(box.name) || box.children.some((child) => matches.leading.has(child))) {
      matches.leading.add(box);
    }
  }
  return matches;
}
