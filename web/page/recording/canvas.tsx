// The flame graph's canvas, with its pointer and keys.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { go, hrefWith } from "../route";
import { type Box, type Excerpt, type Found, zoomOf } from "./boxes";
import { actOnKey, FrameMenu, figures, type MenuPlace, placeOf } from "./frames";
import { darkTheme, Picture, paint } from "./paint";

export interface CanvasProps {
  excerpt: Excerpt;
  top: Box;
  found?: Found;
  /** The address whose answer this is; undefined while another is on its way. */
  drawn?: string;
  cursor: Box;
  setCursor: (box: Box) => void;
}

export function zoomTo(box: Box): void {
  go(hrefWith({ zoom: zoomOf(box) }));
}

/** The nearest box to one side in the same row. */
function beside(picture: Picture, from: Box, side: number): Box | undefined {
  let best: Box | undefined;
  picture.visit(picture.y(from.depth), (box) => {
    if (box.depth !== from.depth || (box.start - from.start) * side <= 0) return;
    if (!best || (box.start - best.start) * side < 0) best = box;
  });
  return best;
}

function Tooltip(props: { box: Box; excerpt: Excerpt; x: number; y: number }): JSX.Element {
  const { box, excerpt, x, y } = props;
  const across = x < innerWidth / 2 ? { left: x + 14 } : { right: innerWidth - x + 14 };
  const down = y < innerHeight - 160 ? { top: y + 16 } : { bottom: innerHeight - y + 12 };
  return (
    <div class="flame-tip" role="tooltip" style={{ ...across, ...down }}>
      <div class="code">{box.frame.name}</div>
      <strong>{figures(excerpt, box.total)}</strong>
      {!excerpt.inverted && box.self !== 0 && `, itself ${figures(excerpt, box.self)}`}
      <div class="faint">
        {[...new Set([placeOf(box.frame), box.frame.module])].filter(Boolean).join(" in ")}
      </div>
    </div>
  );
}

export function FlameCanvas(props: CanvasProps): JSX.Element {
  const { excerpt, top, found, drawn, cursor, setCursor } = props;
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [sight, setSight] = useState({ width: 0, height: 0, scrollTop: 0 });
  const [pointer, setPointer] = useState<{ x: number; y: number }>();
  const [menu, setMenu] = useState<MenuPlace>();
  const picture = useMemo(() => new Picture(top, sight.width), [top, sight.width]);

  const measure = (): void => {
    const { clientWidth: width = 0, clientHeight: height = 0, scrollTop = 0 } = frame.current ?? {};
    setSight({ width, height, scrollTop });
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    darkTheme.addEventListener("change", measure);
    measure();
    return () => {
      observer.disconnect();
      darkTheme.removeEventListener("change", measure);
    };
  }, []);
  useLayoutEffect(() => frame.current?.scrollTo({ top: 0 }), [zoomOf(top)]);
  useLayoutEffect(() => {
    const request = requestAnimationFrame(() => {
      if (!canvas.current || !frame.current || !sight.width) return;
      const { scrollTop } = frame.current;
      paint(canvas.current, { picture, excerpt, found, scrollTop, height: sight.height });
      canvas.current.dataset.drawn = drawn ?? "";
    });
    return () => cancelAnimationFrame(request);
  }, [picture, found, sight, drawn]);

  const boxAt = (x: number, y: number): Box | undefined => {
    const { left = 0, top = 0 } = canvas.current?.getBoundingClientRect() ?? {};
    return picture.boxAt(x - left, y - top + sight.scrollTop);
  };
  const onClick = ({ clientX, clientY }: MouseEvent): void => {
    const box = boxAt(clientX, clientY);
    if (box) zoomTo(box === top ? (box.parent ?? box) : box);
  };
  const onContextMenu = (event: MouseEvent): void => {
    const box = boxAt(event.clientX, event.clientY);
    if (!box?.parent) return;
    event.preventDefault();
    setMenu({ frame: box.frame, x: event.clientX, y: event.clientY });
  };
  const moveTo = (box: Box | undefined): void => {
    if (!box) return;
    const least = picture.y(box.depth + 2) - sight.height;
    const most = picture.y(box.depth - 1);
    frame.current?.scrollTo({ top: Math.min(most, Math.max(sight.scrollTop, least)) });
    setPointer(undefined);
    setCursor(box);
  };
  const hovered = pointer && !menu ? boxAt(pointer.x, pointer.y) : undefined;
  const onKeyDown = (event: KeyboardEvent): void => {
    const target = hovered ?? cursor;
    const actions: Record<string, () => void> = {
      ArrowDown: () => moveTo(cursor.children[0]),
      ArrowUp: () => (cursor === top ? zoomTo(top.parent ?? top) : moveTo(cursor.parent)),
      ArrowLeft: () => moveTo(beside(picture, cursor, -1)),
      ArrowRight: () => moveTo(beside(picture, cursor, 1)),
      Enter: () => zoomTo(cursor),
      Escape: () => go(hrefWith({ zoom: null })),
    };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const action = actions[event.key];
    action?.();
    if (action || (target.parent && actOnKey(event.key, target.frame))) event.preventDefault();
  };
  const outline = (box: Box, name: string): JSX.Element => {
    const [left, top, width, height] = picture.rectangle(box);
    return <div class={name} style={{ left, top, width, height }} />;
  };
  return (
    <>
      <div
        ref={frame}
        class="flame"
        role="application"
        aria-label="Flame graph. Arrows move, Enter zooms in, and Escape out."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keys move a cursor through its boxes
        tabIndex={0}
        onScroll={measure}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: Math.max(picture.height, sight.height) }}>
          <canvas
            ref={canvas}
            style={{ width: sight.width, height: sight.height, cursor: hovered && "pointer" }}
            onClick={onClick}
            onContextMenu={onContextMenu}
            onMouseMove={({ clientX: x, clientY: y }) => setPointer({ x, y })}
            onMouseLeave={() => setPointer(undefined)}
          />
          {outline(cursor, "flame-cursor")}
          {hovered && outline(hovered, "flame-hover")}
        </div>
      </div>
      {hovered && pointer && <Tooltip box={hovered} excerpt={excerpt} {...pointer} />}
      {menu && <FrameMenu at={menu} close={() => setMenu(undefined)} />}
    </>
  );
}
