// The tree of boxes, from the columns of the answers `flame` and `tree`.
import { childrenEnd, type Name, type Shape } from "../../flame/boxes";
import { matchesPattern, search } from "../../flame/search";
import { hasServer } from "../api";
import type { Parameters } from "../route";
import { answerAddress, type ViewProps } from "./about";
import type { Frame, Whole } from "./frames";

const KEY_LENGTH = 5;
/** As in src/view/answers/boxes.c. */
const PIXELS_OF_A_FILE = 8000;

interface BoxFrame extends Frame {
  key: string;
  forms: string[];
  matches: boolean;
}

export interface Excerpt extends Whole {
  inverted: boolean;
  search?: string;
  matched?: number | null;
  modules: string[];
  frames: BoxFrame[];
  depths: number[];
  frame_rows: number[];
  leads: number[];
  weights: number[];
  owns: number[];
  /** Only where they differ from the weights. */
  totals?: (number | null)[];
  selves?: (number | null)[];
}

export interface Box extends Shape {
  frame: BoxFrame;
  parent?: Box;
  total: number | null;
  self: number | null;
  /** By the search that the answer was asked with. */
  leads: boolean;
}

/** Depth first, from the root. */
export function readBoxes(excerpt: Excerpt): Box[] {
  const names = excerpt.frames.map(
    ({ name, file, module, forms }): Name => ({
      full: name,
      place: file,
      module,
      forms: [name, ...forms],
    }),
  );
  const path: Box[] = [];
  return excerpt.depths.map((depth, index) => {
    const parent = path[depth - 1];
    const row = excerpt.frame_rows[index] ?? 0;
    const box: Box = {
      depth,
      parent,
      start: parent ? childrenEnd(parent) : 0,
      weight: excerpt.weights[index] ?? 0,
      own: excerpt.owns[index] ?? 0,
      total: (excerpt.totals ?? excerpt.weights)[index] ?? null,
      self: (excerpt.selves ?? excerpt.owns)[index] ?? null,
      name: names[row] as Name,
      frame: excerpt.frames[row] as BoxFrame,
      leads: excerpt.leads[index] === 1,
      children: [],
    };
    parent?.children.push(box);
    path[depth] = box;
    return box;
  });
}

/** From the root to the box. */
export function pathTo(box: Box): Box[] {
  const path: Box[] = [];
  for (let at: Box | undefined = box; at; at = at.parent) path.push(at);
  return path.reverse();
}

export function zoomOf(box: Box): string {
  return pathTo(box)
    .slice(1)
    .map(({ frame }) => frame.key)
    .join("");
}

/** It goes as far as there is such a path. */
export function followZoom(root: Box, zoom: string): Box {
  let box = root;
  for (let at = 0; at < zoom.length; at += KEY_LENGTH) {
    const child = box.children.find(({ frame }) => zoom.startsWith(frame.key, at));
    if (!child) break;
    box = child;
  }
  return box;
}

/** Without a server there is one answer for each direction, and the page finds its way in that. */
export function excerptAddress(props: ViewProps, answer: string, more: Parameters = {}): string {
  const { id, options, place } = props;
  const [inverted, zoom, search] = ["inverted", "zoom", "search"].map((name) =>
    place.parameters.get(name),
  );
  return hasServer
    ? answerAddress(id, answer, { ...options, inverted, zoom, search, ...more })
    : answerAddress(id, "flame", { ...options, inverted, pixels: PIXELS_OF_A_FILE });
}

export interface Found {
  matches: (box: Box) => boolean;
  leads: (box: Box) => boolean;
  /** Of the paths that have a match. */
  total: number | null;
  isExact: boolean;
}

/** The answer's own search covers the whole profile. Another covers only the boxes at hand. */
export function find(excerpt: Excerpt, boxes: Box[], text: string): Found | undefined {
  if (!text) return undefined;
  if (excerpt.search === text)
    return {
      matches: (box) => box.frame.matches,
      leads: (box) => box.leads,
      total: excerpt.matched ?? null,
      isExact: true,
    };
  const { names, leading, outermost, exact } = search(boxes, matchesPattern(text));
  return {
    matches: (box) => names.has(box.name),
    leads: (box) => leading.has(box),
    total: (outermost as Box[]).reduce((sum, box) => sum + (box.total ?? 0), 0),
    isExact: exact,
  };
}
