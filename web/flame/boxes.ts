// The tree of boxes, from the two tables that src/view/flame.c writes into the SVG.

export interface Name {
  full: string;
  place: string;
  module: string;
  /** Ever shorter ways to write it, the full one first. */
  forms: string[];
}

/** A stretch of one row, in the units of the weights. */
export interface Span {
  depth: number;
  start: number;
  weight: number;
}

/** Its children lie side by side from its start, and its own weight is at its end. */
export interface Shape extends Span {
  name: Name;
  own: number;
  children: this[];
}

export interface Box extends Shape {
  colour: string;
  totalText: string;
  selfText: string;
}

function readTable(id: string): string[][] {
  const lines = (document.getElementById(id)?.textContent ?? "").split("\n").slice(0, -1);
  return lines.map((line) => line.split("\t"));
}

/** Depth first, from the root. */
export function readBoxes(): Box[] {
  const names = readTable("names").map(
    ([full = "", place = "", module = "", ...shorter]): Name => ({
      full,
      place,
      module,
      forms: [full, ...shorter],
    }),
  );
  const path: Box[] = [];
  return readTable("boxes").map(([depth, name, weight, own, colour, totalText, selfText]) => {
    const parent = path[Number(depth) - 1];
    const box: Box = {
      depth: Number(depth),
      start: parent ? childrenEnd(parent) : 0,
      weight: Number(weight),
      name: names[Number(name)] as Name,
      own: Number(own),
      colour: `#${colour}`,
      totalText: totalText ?? "",
      selfText: selfText ?? "",
      children: [],
    };
    parent?.children.push(box);
    path[box.depth] = box;
    return box;
  });
}

export function end(span: Span): number {
  return span.start + span.weight;
}

/** Short of the box's own weight if the file leaves out some children. */
export function childrenEnd(box: Shape): number {
  const last = box.children[box.children.length - 1];
  return last ? end(last) : box.start;
}

/** The longest way to write a name in so many letters, or else the shortest. */
export function fittingForm(forms: string[], letters: number): string {
  return forms.find((form) => form.length <= letters) ?? forms[forms.length - 1] ?? "";
}

export function percent(part: number, whole: number): string {
  const share = (100 * part) / whole;
  return `${share.toFixed(share > 0 && share < 0.1 ? 3 : 1)}%`;
}
