// What several of these tables show.
import "./tables.css";
import type { ComponentChildren, JSX } from "preact";
import { type ViewProps, viewHref } from "../recording/about";
import type { Parameters } from "../route";
import { focusOn } from "./links";

const DEEPEST_INDENT = 12;

export function Indented(props: { depth: number; children: ComponentChildren }): JSX.Element {
  return (
    <span style={{ paddingLeft: 16 * Math.min(props.depth, DEEPEST_INDENT) }}>
      {props.children}
    </span>
  );
}

/** From `floor` to its own highest value. */
export function Sparkline(props: { values: (number | null)[]; floor?: number }): JSX.Element {
  const values = props.values.map((value) => Math.max(0, (value ?? 0) - (props.floor ?? 0)));
  const highest = Math.max(1, ...values);
  const points = values.map((value, at) => `${at},${(-value / highest).toFixed(2)}`);
  const last = Math.max(1, values.length - 1);
  return (
    <svg class="sparkline" viewBox={`0 -1 ${last} 1`} preserveAspectRatio="none" aria-hidden="true">
      <polygon points={`0,0 ${points.join(" ")} ${last},0`} />
    </svg>
  );
}

export interface StackFrame {
  name: string;
  brief: string;
  place: string;
  is_minor: boolean;
}

/** The innermost frame is the first. Each leads to the flame graph with these options. */
export function Stack(
  props: ViewProps & { title: string; frames: StackFrame[]; leadsTo: Parameters },
): JSX.Element {
  return (
    <aside class="stack" aria-label="Stack">
      <h2 title={props.title}>{props.title}</h2>
      <ol>
        {props.frames.map((frame, at) => (
          <li key={at} class={frame.is_minor ? "faint" : undefined}>
            <a
              class="code"
              title={frame.name}
              href={viewHref(props, "flame", { ...props.leadsTo, ...focusOn(frame.name) })}
            >
              {frame.brief}
            </a>{" "}
            <span class="faint">{frame.place}</span>
          </li>
        ))}
      </ol>
    </aside>
  );
}
