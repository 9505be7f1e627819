import { type Box, end, fittingForm, type Span } from "./boxes";
import type { Rows } from "./rows";
import type { Matches } from "./search";

const NARROWEST_PIXELS = 2;
const LETTER_PIXELS = 7;
const LEAST_LETTERS = 3;
const AMOUNT_LETTERS = 10;

/** What an element of the graph stands for: a box, or else the merged children of one. */
export interface Drawn {
  span: Span;
  box?: Box;
}

export interface Scene {
  root: Box;
  zoom: Span;
  matches?: Matches;
  pixels: number;
  rows: Rows;
}

export function svgElement(tag: string, attributes: Record<string, string | number>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return element;
}

function overlap(span: Span, zoom: Span): number {
  return Math.min(end(span), end(zoom)) - Math.max(span.start, zoom.start);
}

function pixelsOf(span: Span, scene: Scene): number {
  return (overlap(span, scene.zoom) / scene.zoom.weight) * scene.pixels;
}

function makeLabel(box: Box | undefined, letters: number): SVGElement {
  const forms = box?.name.forms ?? ["smaller frames", "…"];
  const name = fittingForm(forms, letters);
  const label = svgElement("text", { x: 4, y: 13 });
  label.append(name);
  if (box && name.length + AMOUNT_LETTERS <= letters) {
    label.appendChild(svgElement("tspan", { dx: 8 })).append(box.totalText);
  }
  return label;
}

/** A strip above the graph that marks the columns with a match, however far down that is. */
export function drawMatchStrip({ matches, zoom, pixels }: Scene): SVGElement {
  const scale = pixels / zoom.weight;
  const strokes = (matches?.outermost ?? [])
    .filter((box) => overlap(box, zoom) > 0)
    .map(
      (box) => `M${Math.max(box.start - zoom.start, 0) * scale} -3h${overlap(box, zoom) * scale}`,
    );
  return svgElement("path", { id: "strip", d: strokes.join("") });
}

function makeElement({ span, box }: Drawn, scene: Scene, mark: string): SVGElement {
  const { zoom, rows } = scene;
  const element = svgElement("svg", {
    x: `${(100 * Math.max(span.start - zoom.start, 0)) / zoom.weight}%`,
    y: rows.top(span.depth),
    width: `${(100 * overlap(span, zoom)) / zoom.weight}%`,
    height: rows.height(span.depth),
    class: span.depth < zoom.depth ? `ancestor ${mark}` : mark,
  });
  const paint: Record<string, string> = box ? { fill: box.colour } : { class: "rest" };
  element.append(svgElement("rect", { width: "100%", height: "100%", ...paint }));
  const letters = pixelsOf(span, scene) / LETTER_PIXELS;
  if (letters >= LEAST_LETTERS && !rows.isThin(span.depth)) {
    element.append(makeLabel(box, letters));
  }
  return element;
}

/** The elements that show a scene. Children that are too narrow merge into one. */
export function draw(scene: Scene): Map<Element, Drawn> {
  const drawn = new Map<Element, Drawn>();
  const add = (item: Drawn, mark: string) => drawn.set(makeElement(item, scene, mark), item);
  const { matches } = scene;

  const visit = (box: Box, isBelowMatch: boolean) => {
    const isMatch = matches?.names.has(box.name) ?? false;
    const leads = matches?.leading.has(box);
    add({ span: box, box }, isMatch ? "match" : isBelowMatch ? "below" : leads ? "" : "miss");
    let start = box.start;
    let restLeads = false;
    for (const child of box.children) {
      if (pixelsOf(child, scene) >= NARROWEST_PIXELS) {
        visit(child, isBelowMatch || isMatch);
        start = end(child);
      } else if (overlap(child, scene.zoom) > 0) {
        restLeads ||= matches?.leading.has(child) ?? false;
      }
    }
    const rest = { depth: box.depth + 1, start, weight: end(box) - box.own - start };
    if (pixelsOf(rest, scene) >= NARROWEST_PIXELS / 2) {
      add({ span: rest }, isBelowMatch || isMatch || restLeads ? "below" : "miss");
    }
  };
  visit(scene.root, false);
  return drawn;
}
