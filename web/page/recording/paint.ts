// Draws the boxes under a zoom on a canvas that is only as high as the window.
import { childrenEnd, end, fittingForm } from "../../flame/boxes";
import { Rows } from "../../flame/rows";
import type { Box, Excerpt, Found } from "./boxes";
import { amountIn } from "./frames";

const ROW_PIXELS = 19;
const LETTER_PIXELS = 6.6;
const LEAST_LETTERS = 3;
const AMOUNT_LETTERS = 11;
const NARROWEST_PIXELS = 0.5;
const SHADES = 5;

/** Hue, saturation and lightness in the light theme. */
type Colour = [number, number, number];

type Rectangle = [x: number, y: number, width: number, height: number];

export const MODULE_COLOURS: Colour[] = [
  [31, 88, 69],
  [166, 40, 66],
  [260, 52, 78],
  [356, 76, 78],
  [83, 50, 65],
  [209, 70, 73],
  [51, 76, 66],
];
export const OTHER: Colour = [40, 8, 84];
export const GROWN: Colour = [9, 81, 69];
export const SHRUNK: Colour = [210, 71, 67];
const MATCH: Colour = [305, 85, 72];

export const darkTheme = matchMedia("(prefers-color-scheme: dark)");

export function css([hue, saturation, lightness]: Colour): string {
  return darkTheme.matches
    ? `hsl(${hue} ${saturation * 0.62}% ${lightness > 80 ? 108 - lightness : lightness - 36}%)`
    : `hsl(${hue} ${saturation}% ${lightness}%)`;
}

function colourOf(box: Box, excerpt: Excerpt): Colour {
  // A shade for each name tells neighbours apart. Without modules, names pick the colour too.
  const hash = box.frame.key.charCodeAt(0) + 7 * box.frame.key.charCodeAt(1);
  const shade = 2 * (hash % SHADES);
  if (excerpt.compared) {
    const [hue, saturation, lightness] = (box.total ?? 0) > 0 ? GROWN : SHRUNK;
    const part = Math.abs(box.total ?? 0) / box.weight;
    return [hue, Math.round(saturation * part), Math.round(80 + (lightness + shade - 80) * part)];
  }
  const hasModules = excerpt.modules.length > 0 || !box.parent;
  const rank = hasModules
    ? excerpt.modules.indexOf(box.frame.module)
    : hash % MODULE_COLOURS.length;
  const colour = MODULE_COLOURS[rank];
  return colour ? [colour[0], colour[1], Math.min(80, colour[2] - 2 + shade)] : OTHER;
}

/** Where the boxes under `top` lie. */
export class Picture {
  readonly height: number;
  private readonly rows: Rows;
  private readonly scale: number;

  constructor(
    readonly top: Box,
    readonly width: number,
  ) {
    // Only the trunk of the whole graph is folded.
    this.rows = new Rows(top, { ...top, depth: Math.min(top.depth, 1) }, ROW_PIXELS);
    this.scale = width / top.weight;
    let deepest = 0;
    this.visit(Number.POSITIVE_INFINITY, (box) => {
      deepest = Math.max(deepest, box.depth);
    });
    this.height = this.y(deepest + 2);
  }

  x(start: number): number {
    return (start - this.top.start) * this.scale;
  }

  y(depth: number): number {
    return this.rows.top(depth - this.top.depth);
  }

  isVisible(box: Box): boolean {
    return box.weight * this.scale >= NARROWEST_PIXELS;
  }

  /** Meets parents first, and nothing that starts below `bottom`. */
  visit(bottom: number, meet: (box: Box) => void): void {
    for (const stack = [this.top]; stack.length; ) {
      const box = stack.pop() as Box;
      meet(box);
      if (this.y(box.depth + 1) <= bottom)
        for (const child of box.children) if (this.isVisible(child)) stack.push(child);
    }
  }

  boxAt(x: number, y: number): Box | undefined {
    const at = this.top.start + x / this.scale;
    let box: Box | undefined = this.top;
    while (box && this.y(box.depth + 1) <= y)
      box = box.children.find((child) => child.start <= at && at < end(child));
    return box;
  }

  rectangle(box: Pick<Box, "start" | "weight" | "depth">): Rectangle {
    const y = this.y(box.depth);
    return [this.x(box.start), y, box.weight * this.scale, this.y(box.depth + 1) - y];
  }
}

export interface Scene {
  picture: Picture;
  excerpt: Excerpt;
  found?: Found;
  scrollTop: number;
  height: number;
}

function fill(pen: CanvasRenderingContext2D, area: Rectangle, colour: string): void {
  const [x, y, width, height] = area;
  pen.fillStyle = colour;
  pen.fillRect(x, y, width > 2 ? width - 1 : width, height - 1);
}

function write(pen: CanvasRenderingContext2D, box: Box, { picture, excerpt }: Scene): void {
  const [x, y, width, height] = picture.rectangle(box);
  const letters = Math.floor((width - 7) / LETTER_PIXELS);
  if (letters < LEAST_LETTERS || height < ROW_PIXELS) return;
  const form = fittingForm(box.name.forms, letters);
  const name = form.length > letters ? `${form.slice(0, letters - 1)}…` : form;
  pen.fillStyle = darkTheme.matches ? "#f1f3f6" : "#1b1f24";
  pen.fillText(name, x + 4, y + 13, width - 7);
  if (name.length + AMOUNT_LETTERS > letters) return;
  pen.globalAlpha *= 0.65;
  pen.fillText(amountIn(excerpt, box.total), x + 12 + name.length * LETTER_PIXELS, y + 13);
}

export function paint(canvas: HTMLCanvasElement, scene: Scene): void {
  const { picture, excerpt, found, scrollTop, height } = scene;
  canvas.width = picture.width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(0, -scrollTop);
  pen.font = `11px ${getComputedStyle(canvas).getPropertyValue("--code")}`;
  const lit = new Set<Box | undefined>();
  picture.visit(scrollTop + height, (box) => {
    const isMatch = found?.matches(box);
    if (isMatch || lit.has(box.parent)) lit.add(box);
    if (picture.y(box.depth + 2) < scrollTop) return;
    pen.globalAlpha = !found || lit.has(box) || found.leads(box) ? 1 : 0.3;
    fill(pen, picture.rectangle(box), css(isMatch ? MATCH : colourOf(box, excerpt)));
    write(pen, box, scene);
    // The children that are too narrow to draw, or that the answer leaves out.
    const narrow = box.children.find((child) => !picture.isVisible(child));
    const start = narrow?.start ?? childrenEnd(box);
    const rest = picture.rectangle({
      depth: box.depth + 1,
      start,
      weight: end(box) - box.own - start,
    });
    pen.globalAlpha = 0.45;
    if (rest[2] >= 1) fill(pen, rest, css(OTHER));
  });
}
