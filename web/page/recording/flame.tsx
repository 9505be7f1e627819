// The flame graph, with the root at the top.
import "./flame.css";
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { get, hasServer, useAnswer } from "../api";
import { Answer } from "../parts";
import { queryOf } from "../route";
import { answerAddress, type ViewProps } from "./about";
import {
  type Box,
  type Excerpt,
  excerptAddress,
  find,
  followZoom,
  readBoxes,
  zoomOf,
} from "./boxes";
import { FlameCanvas } from "./canvas";
import { Actions, areCalls, figures, Nothing, placeOf } from "./frames";
import { Inspecting } from "./function";
import { css, GROWN, MODULE_COLOURS, OTHER, SHRUNK } from "./paint";
import { Trail } from "./trail";

const PREPARING_DELAY = 150;

function Legend({ excerpt }: { excerpt: Excerpt }): JSX.Element {
  const shown = new Set(excerpt.frames.map(({ module }) => module));
  const entries = excerpt.compared
    ? [
        { name: "grew", colour: GROWN },
        { name: "shrank", colour: SHRUNK },
      ]
    : excerpt.modules
        .map((name, rank) => ({ name, colour: MODULE_COLOURS[rank] ?? OTHER }))
        .filter(({ name }) => shown.has(name));
  return (
    <span class="flame-legend">
      {entries.map(({ name, colour }) => (
        <span key={name} style={{ "--colour": css(colour) }}>
          {name}
        </span>
      ))}
    </span>
  );
}

function Details({ excerpt, box }: { excerpt: Excerpt; box: Box }): JSX.Element {
  return (
    <div class="flame-details">
      {box.parent ? (
        <>
          <output>
            <strong>{figures(excerpt, box.total)}</strong>{" "}
            <span class="faint">{placeOf(box.frame)}</span>{" "}
            <span class="code">{box.frame.name}</span>
          </output>
          <Actions frame={box.frame} />
        </>
      ) : (
        <output class="faint">
          {areCalls(excerpt.frames) &&
            (excerpt.inverted ? "Callers are below. " : "Callees are below. ")}
          Click to zoom, right-click for more, or use the arrow keys.
        </output>
      )}
      {!box.parent && <Legend excerpt={excerpt} />}
    </div>
  );
}

function Graph(props: ViewProps & { excerpt: Excerpt; drawn?: string }): JSX.Element {
  const { excerpt, place } = props;
  const [zoom, text] = [place.parameters.get("zoom") ?? "", place.parameters.get("search") ?? ""];
  const boxes = useMemo(() => readBoxes(excerpt), [excerpt]);
  const found = useMemo(() => find(excerpt, boxes, text), [boxes, text]);
  const [moved, setMoved] = useState({ zoom, path: zoom });
  const root = boxes[0] as Box;
  if (!root.weight) return <Nothing whole={excerpt} />;
  const top = followZoom(root, zoom);
  const cursor = moved.zoom === zoom ? followZoom(root, moved.path) : top;
  return (
    <>
      <Trail about={props.about} excerpt={excerpt} top={top} found={found} />
      <FlameCanvas
        {...{ excerpt, top, found, cursor }}
        drawn={props.drawn}
        setCursor={(box) => setMoved({ zoom, path: zoomOf(box) })}
      />
      <Details excerpt={excerpt} box={cursor} />
    </>
  );
}

/** Has the server build the views of the other metrics, one at a time, so that a change is quick. */
function usePreparedMetrics({ id, about, options, place }: ViewProps, isDrawn: boolean): void {
  const isOfTimeline = place.parameters.has("at") || place.parameters.has("base_at");
  const wanted = hasServer && isDrawn && !isOfTimeline;
  const [prepared, setPrepared] = useState("");
  // An inverted tree is built only as far as it is drawn.
  const inverted = place.parameters.get("inverted");
  const shape = { inverted, pixels: inverted ? innerWidth : 1 };
  const choice = queryOf({ ...options, metric: null, id, inverted });
  useEffect(() => {
    if (!wanted || prepared === choice) return;
    const abort = new AbortController();
    const prepare = async (): Promise<void> => {
      for (const { name } of about.profiles.find(({ name }) => name === about.profile)?.metrics ??
        [])
        await get(answerAddress(id, "flame", { ...options, metric: name, ...shape }), abort.signal);
      setPrepared(choice);
    };
    // Whatever goes wrong is said when the user chooses that metric.
    const timer = setTimeout(() => prepare().catch(() => {}), PREPARING_DELAY);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [choice, wanted]);
}

export function Flame(props: ViewProps): JSX.Element {
  const [pixels] = useState(innerWidth);
  const target = excerptAddress(props, "flame", { pixels });
  const asked = useAnswer<Excerpt>(target);
  usePreparedMetrics(props, !asked.isStale && !asked.failure);
  return (
    <Inspecting {...props}>
      <Answer of={asked}>
        {(excerpt) => (
          <Graph {...props} excerpt={excerpt} drawn={asked.isStale ? undefined : target} />
        )}
      </Answer>
    </Inspecting>
  );
}
