import { type Box, childrenEnd, end, type Name } from "./boxes";

export interface Matches {
  names: Set<Name>;
  /** The boxes that have a match at or below them. */
  leading: Set<Box>;
  /** The matches that are below no other, so that each path counts once. */
  outermost: Box[];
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
export function matchesPattern(pattern: string): (name: Name) => boolean {
  const expression = compile(pattern);
  const matches = (text: string) =>
    text !== "" && (text.includes(pattern) || (expression?.test(text) ?? false));
  return (name) => matches(name.full) || matches(name.place);
}

export function search(boxes: Box[], accepts: (name: Name) => boolean): Matches {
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
