// Where each row lies. A long trunk, which nearly every path shares, is drawn thin so that the
// branches are on the first screen. Zooming to one of its boxes unfolds it.
import type { Shape, Span } from "./boxes";

const TRUNK_SHARE = 0.95;
const SHORTEST_FOLD = 10;
const THIN_PIXELS = 3;

export class Rows {
  /** Rows 1 to this are thin. */
  private readonly lastThin: number;

  constructor(
    root: Shape,
    zoom: Span,
    private readonly pixels: number,
  ) {
    let tip = root;
    while (tip.children[0] && tip.children[0].weight >= TRUNK_SHARE * root.weight) {
      tip = tip.children[0];
    }
    const foldable = tip.depth - 2;
    const isUnfolded = zoom.depth >= 1 && zoom.depth <= foldable;
    this.lastThin = foldable >= SHORTEST_FOLD && !isUnfolded ? foldable : 0;
  }

  isThin(depth: number): boolean {
    return depth >= 1 && depth <= this.lastThin;
  }

  top(depth: number): number {
    const thinAbove = Math.max(Math.min(depth - 1, this.lastThin), 0);
    return (depth - thinAbove) * this.pixels + thinAbove * THIN_PIXELS;
  }

  height(depth: number): number {
    return this.isThin(depth) ? THIN_PIXELS : this.pixels;
  }
}
