// The call graph, which the server draws. The page scales it, and marks what the search finds.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { matchesPattern } from "../../flame/search";
import { useAnswer } from "../api";
import { Answer } from "../parts";
import { answerAddress, type ViewProps } from "./about";
import { actOnKey, FrameMenu, inspect, type MenuPlace } from "./frames";
import { Inspecting } from "./function";

const ZOOM_STEP = 1.25;
const LEAST_FIRST_SCALE = 0.7;
const OWN_RULES =
  "svg{display:block;margin:auto;height:auto}.box{cursor:pointer}" +
  ".match rect{stroke:#c21cb4;stroke-width:4px;fill:#f9d0f5}";

/** The page's policy allows no style element, so the picture's rules go into a sheet of their own. */
function adopt(root: ShadowRoot, svg: string): void {
  const [element = "", rules = ""] = /<style>(.*?)<\/style>/s.exec(svg) ?? [];
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(rules + OWN_RULES);
  root.adoptedStyleSheets = [sheet];
  const parsed = new DOMParser().parseFromString(svg.replace(element, ""), "image/svg+xml");
  root.replaceChildren(parsed.documentElement);
  for (const box of root.querySelectorAll(".box")) box.setAttribute("tabindex", "0");
}

function nameOf(box: Element): string {
  return box.querySelector("title")?.textContent ?? "";
}

function Drawing({ svg, about, place }: ViewProps & { svg: string }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const [scale, setScale] = useState(1);
  const [matches, setMatches] = useState(0);
  const [menu, setMenu] = useState<MenuPlace>();
  const text = place.parameters.get("search") ?? "";
  const picture = (): SVGSVGElement | null | undefined =>
    host.current?.shadowRoot?.querySelector("svg");
  const size = (): { width: number; height: number } =>
    picture()?.viewBox.baseVal ?? { width: 1, height: 1 };
  const across = (): number => Math.min(1, ((host.current?.clientWidth ?? 0) - 20) / size().width);
  const whole = (): number => Math.min(across(), (host.current?.clientHeight ?? 0) / size().height);

  useLayoutEffect(() => {
    if (host.current)
      adopt(host.current.shadowRoot ?? host.current.attachShadow({ mode: "open" }), svg);
    setScale(Math.max(LEAST_FIRST_SCALE, across()));
  }, [svg]);
  useLayoutEffect(() => picture()?.setAttribute("width", `${size().width * scale}`), [svg, scale]);
  useLayoutEffect(() => {
    const accepts = matchesPattern(text);
    const boxes = [...(picture()?.querySelectorAll(".box") ?? [])];
    const found = boxes.filter((box) =>
      box.classList.toggle("match", text !== "" && accepts({ full: nameOf(box), place: "" })),
    );
    found[0]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    setMatches(found.length);
  }, [svg, text]);

  const withFrame =
    <Kind extends Event>(act: (frame: MenuPlace["frame"], event: Kind) => void) =>
    (event: Kind): void => {
      const box = (event.composedPath()[0] as Element).closest(".box");
      if (box) act({ name: nameOf(box), kind: about.recorder === "files" ? "file" : "" }, event);
    };
  return (
    <>
      <div class="trail frame-actions">
        <button type="button" aria-label="Smaller" onClick={() => setScale(scale / ZOOM_STEP)}>
          −
        </button>
        <button type="button" aria-label="Larger" onClick={() => setScale(scale * ZOOM_STEP)}>
          +
        </button>
        <button type="button" onClick={() => setScale(whole())}>
          fit
        </button>
        <span class="faint">Click a box for its callers and source, or right-click for more.</span>
        {text && <output class="push">Matching boxes: {matches}</output>}
      </div>
      <div
        ref={host}
        class="call-graph"
        role="application"
        aria-label="Call graph"
        onClick={withFrame(inspect)}
        onKeyDown={withFrame((frame, { key, ctrlKey, metaKey }: KeyboardEvent) => {
          if (!ctrlKey && !metaKey) actOnKey(key === "Enter" ? "s" : key, frame);
        })}
        onContextMenu={withFrame((frame, event: MouseEvent) => {
          event.preventDefault();
          setMenu({ frame, x: event.clientX, y: event.clientY });
        })}
      />
      {menu && <FrameMenu at={menu} close={() => setMenu(undefined)} />}
    </>
  );
}

export function CallGraph(props: ViewProps): JSX.Element {
  const asked = useAnswer<string>(answerAddress(props.id, "graph", props.options));
  return (
    <Inspecting {...props}>
      <Answer of={asked}>{(svg) => <Drawing {...props} svg={svg} />}</Answer>
    </Inspecting>
  );
}
