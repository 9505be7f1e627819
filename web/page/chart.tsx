// Lines or stacked areas over time, with a legend that gives the values under the cursor.
import "uplot/dist/uPlot.min.css";
import "./chart.css";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { amount } from "./amounts";
import { colourOf, type Drawing, dataOf, optionsOf, valueText } from "./plot";

export type { Series } from "./plot";

const SHORTEST_DRAG = 4;

export interface ChartProps extends Drawing {
  label: string;
  /** Of the plot, in pixels. */
  height?: number;
  /** Below the plot by default. */
  legend?: "beside" | "none";
  /** Indexes of the chosen moments. The time between two is shaded. */
  marks?: number[];
  /** Called for a click, and for Enter. */
  onPick?: (index: number) => void;
  /** Called for a drag, and for Enter after Shift with the arrows. `first` is the earlier. */
  onDrag?: (first: number, last: number) => void;
}

/** The moment under the cursor, and the one where a drag began. */
interface Cursor {
  at: number;
  anchor?: number;
}

function Legend(props: ChartProps & { at: number }): JSX.Element {
  const { series, unit, at, times } = props;
  const items = series.map((one, index) => {
    const Name = one.href ? "a" : "span";
    return (
      <li key={index}>
        <i style={{ background: colourOf(one, index) }} />
        <Name href={one.href} title={one.hint ?? one.label}>
          {one.label}
        </Name>
        <b>{valueText(unit, one.values[at] ?? null)}</b>
      </li>
    );
  });
  return (
    <ul class="legend">
      {props.legend === "beside" && (
        <li class="faint">
          <span>At {amount("nanoseconds", times[at] ?? null)}</span>
        </li>
      )}
      {props.legend === "beside" && props.isStacked ? items.reverse() : items}
    </ul>
  );
}

/** It is made again only when its shape or the colour scheme changes. */
function usePlot(props: ChartProps, frame: { current: HTMLElement | null }): uPlot | undefined {
  const plot = useRef<uPlot>();
  const [round, setRound] = useState(0);
  const [, setDraws] = useState(0);
  const { series, times, height = 140 } = props;
  const shape = [series.map(colourOf), props.unit, props.isStacked, props.top, height].join();
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const options = optionsOf(props, element, height);
    options.hooks = { draw: [() => setDraws((count) => count + 1)] };
    const made = new uPlot(options, dataOf(props), element);
    const observer = new ResizeObserver(() => {
      if (element.clientWidth !== made.width) made.setSize({ width: element.clientWidth, height });
    });
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => setRound((count) => count + 1);
    observer.observe(element);
    plot.current = made;
    return () => {
      scheme.onchange = null;
      observer.disconnect();
      made.destroy();
    };
  }, [shape, round]);
  useLayoutEffect(() => plot.current?.setData(dataOf(props)), [times, series]);
  return plot.current;
}

export function Chart(props: ChartProps): JSX.Element {
  const { times, marks = [], onPick, onDrag, height = 140 } = props;
  const frame = useRef<HTMLDivElement>(null);
  const plot = usePlot(props, frame);
  const [cursor, setCursor] = useState<Cursor | null>(null);
  const pressedAt = useRef(0);
  const at = Math.min(cursor?.at ?? marks.at(-1) ?? Infinity, times.length - 1);

  const choose = ({ at, anchor = at }: Cursor): void => {
    if (anchor === at) onPick?.(at);
    else onDrag?.(Math.min(anchor, at), Math.max(anchor, at));
    setCursor({ at });
  };
  const indexAt = (event: PointerEvent): number =>
    plot?.posToIdx(event.clientX - plot.over.getBoundingClientRect().left) ?? 0;
  const onPointerDown = (event: PointerEvent): void => {
    if (event.button) return;
    frame.current?.setPointerCapture(event.pointerId);
    pressedAt.current = event.clientX;
    setCursor({ at: indexAt(event), anchor: onDrag && indexAt(event) });
  };
  const onPointerUp = (event: PointerEvent): void => {
    const isDrag = Math.abs(event.clientX - pressedAt.current) >= SHORTEST_DRAG;
    if (!event.button) choose({ at: indexAt(event), anchor: isDrag ? cursor?.anchor : undefined });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const [all, tenth] = [times.length, Math.ceil(times.length / 10)];
    const steps = { ArrowLeft: -1, ArrowRight: 1, PageUp: -tenth, PageDown: tenth };
    const step = { ...steps, Home: -all, End: all }[event.key];
    const anchor = event.shiftKey && onDrag ? (cursor?.anchor ?? at) : undefined;
    if (event.altKey) return;
    if (step) setCursor({ at: Math.max(0, Math.min(all - 1, at + step)), anchor });
    else if (event.key === "Enter") choose(cursor ?? { at });
    else return;
    event.preventDefault();
  };

  const span = (kind: string, indexes: number[]): JSX.Element | null => {
    if (!plot || !indexes.length) return null;
    const places = indexes.map((index) => plot.valToPos(times[index] ?? 0, "x"));
    const { offsetLeft, offsetTop: top, offsetHeight: height } = plot.over;
    const [left, right] = [Math.min(...places), Math.max(...places)];
    const style = { left: offsetLeft + left - 1, width: right - left, top, height };
    return <div class={`span ${kind}`} style={style} />;
  };
  return (
    <figure class={`chart ${props.legend ?? ""}`} style={{ "--height": `${height}px` }}>
      <div class="drawing">
        <div
          ref={frame}
          class={onPick ? "plot picks" : "plot"}
          role="slider"
          aria-label={props.label}
          aria-valuenow={at}
          aria-valuemax={times.length - 1}
          aria-valuetext={amount("nanoseconds", times[at] ?? null)}
          tabIndex={0}
          onPointerDown={onPointerDown}
          onPointerMove={(event) => setCursor((old) => ({ ...old, at: indexAt(event) }))}
          onPointerUp={onPointerUp}
          onPointerLeave={() => setCursor(null)}
          onBlur={() => setCursor(null)}
          onKeyDown={onKeyDown}
        />
        {span("marked", marks)}
        {cursor && span("pointed", [cursor.anchor ?? at, at])}
      </div>
      {props.legend !== "none" && <Legend {...props} at={at} />}
    </figure>
  );
}
