// The HTML that floats over the graph, and stays in place while the page scrolls.
import { percent } from "./boxes";
import { type Drawn, svgElement } from "./draw";

const POINTER_GAP = 14;

function htmlElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
): HTMLElementTagNameMap[Tag] {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  return Object.assign(element as HTMLElementTagNameMap[Tag], properties);
}

function describe({ span, box }: Drawn, whole: number): string[] {
  const share = percent(span.weight, whole);
  if (!box) return ["smaller frames", `${share}, too narrow or too deep to draw`];
  const own = box.selfText && box.own < box.weight ? `, of which ${box.selfText} itself` : "";
  const { full, place, module } = box.name;
  return [full, `${box.totalText} (${share})${own}`, place, module].filter((line) => line);
}

export class Overlay {
  readonly matched = htmlElement("span", { id: "matched" });
  readonly search = htmlElement("input", {
    id: "search",
    type: "search",
    placeholder: "Search: text or regex  ( / )",
    ariaLabel: "Search",
  });
  readonly reset = htmlElement("button", { id: "reset", textContent: "Reset zoom" });
  private readonly details = htmlElement("div", { id: "details", hidden: true });
  private readonly layer = svgElement("foreignObject", { id: "overlay", width: "100%" });

  constructor(page: Element) {
    const toolbar = htmlElement("div", { id: "toolbar" });
    toolbar.append(this.matched, this.search, this.reset);
    this.layer.append(toolbar, this.details);
    page.append(this.layer);
  }

  followWindow(): void {
    this.layer.setAttribute("y", `${scrollY}`);
    this.layer.setAttribute("height", `${innerHeight}`);
    this.hideDetails();
  }

  showDetails(drawn: Drawn, whole: number, pointer: MouseEvent): void {
    const { details } = this;
    const lines = describe(drawn, whole).map((textContent) => htmlElement("div", { textContent }));
    details.replaceChildren(...lines);
    details.hidden = false;
    const left = Math.min(pointer.clientX, innerWidth - details.offsetWidth - 3 * POINTER_GAP);
    const below = pointer.clientY + POINTER_GAP;
    const fits = below + details.offsetHeight < innerHeight;
    details.style.left = `${Math.max(left + POINTER_GAP, 0)}px`;
    details.style.top = `${fits ? below : pointer.clientY - POINTER_GAP - details.offsetHeight}px`;
  }

  hideDetails(): void {
    this.details.hidden = true;
  }
}
