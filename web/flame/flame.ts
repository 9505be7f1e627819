// The script inside a flame graph: it fits the window, zooms, searches and shows details.
import { type Box, type Name, percent, readBoxes, type Span } from "./boxes";
import { type Drawn, draw, drawMatchStrip } from "./draw";
import { Overlay } from "./overlay";
import { Rows } from "./rows";
import { type Matches, matchesPattern, search } from "./search";

const SPARE_ROWS = 3;

class Flame {
  private readonly page = document.documentElement;
  private readonly overlay = new Overlay(this.page);
  private drawn = new Map<Element, Drawn>();
  private zoom: Span;
  private matches?: Matches;

  constructor(
    private readonly graph: SVGSVGElement,
    private readonly boxes: Box[],
    private readonly root: Box,
  ) {
    this.zoom = root;
    this.page.setAttribute("width", "100%");
    this.page.classList.add("live");
    this.listenToGraph();
    this.listenToControls();
  }

  redraw(): void {
    const { graph, root, zoom, matches } = this;
    const rows = new Rows(root, zoom, Number(graph.dataset.row));
    const pixels = graph.width.baseVal.value;
    const scene = { root, zoom, matches, pixels, rows };
    this.drawn = draw(scene);
    graph.replaceChildren(drawMatchStrip(scene));
    let depth = 0;
    for (const [element, { span }] of this.drawn) {
      graph.append(element);
      depth = Math.max(depth, span.depth);
    }
    const height = graph.y.baseVal.value + rows.top(depth + SPARE_ROWS);
    this.page.setAttribute("height", `${Math.max(height, innerHeight)}`);
    this.overlay.reset.disabled = zoom === root;
    this.overlay.followWindow();
  }

  private zoomTo(span: Span): void {
    this.zoom = span;
    this.redraw();
  }

  private highlight(text: string, accepts: (name: Name) => boolean): void {
    const matches = text ? search(this.boxes, accepts) : undefined;
    const weight = matches?.outermost.reduce((sum, box) => sum + box.weight, 0) ?? 0;
    const share = percent(weight, this.root.weight);
    this.matches = matches;
    this.overlay.search.value = text;
    this.overlay.matched.textContent = matches
      ? `Matched: ${matches.exact ? "" : "at least "}${share}`
      : "";
    this.graph.classList.toggle("searching", matches !== undefined);
    this.redraw();
  }

  private drawnAt(event: Event): Drawn | undefined {
    const element = (event.target as Element).closest("svg");
    return element ? this.drawn.get(element) : undefined;
  }

  private listenToGraph(): void {
    const { graph, overlay } = this;
    graph.addEventListener("click", (event) => {
      const drawn = this.drawnAt(event);
      if (drawn) this.zoomTo(drawn.span);
    });
    graph.addEventListener("mousemove", (event) => {
      const drawn = this.drawnAt(event);
      if (drawn) overlay.showDetails(drawn, this.root.weight, event);
    });
    graph.addEventListener("mouseleave", () => overlay.hideDetails());
    addEventListener("scroll", () => overlay.followWindow());
    addEventListener("resize", () => this.redraw());
  }

  private listenToControls(): void {
    const { search: input, reset } = this.overlay;
    reset.addEventListener("click", () => this.zoomTo(this.root));
    input.addEventListener("input", () => this.highlight(input.value, matchesPattern(input.value)));
    for (const row of document.querySelectorAll<SVGElement>(".site")) {
      const wanted = row.dataset.name ?? "";
      row.addEventListener("click", () => this.highlight(wanted, (name) => name.full === wanted));
    }
    addEventListener("keydown", (event) => {
      const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
      if (isFind || (event.key === "/" && event.target !== input)) {
        event.preventDefault();
        input.focus();
        input.select();
      } else if (event.key === "Escape") {
        this.zoom = this.root;
        this.highlight("", () => false);
      }
    });
  }
}

const graph = document.querySelector<SVGSVGElement>("#graph");
const boxes = readBoxes();
if (graph && boxes[0]?.weight) new Flame(graph, boxes, boxes[0]).redraw();
