// The line above a flame graph or tree: its direction, the way to its zoom, and what was found.
import type { JSX } from "preact";
import { fittingForm } from "../../flame/boxes";
import { go, hrefWith } from "../route";
import { type About, meaningOf } from "./about";
import { type Box, type Excerpt, type Found, pathTo, zoomOf } from "./boxes";
import { figures } from "./frames";

const LAST_CRUMBS = 3;
const CRUMB_LETTERS = 28;

function Crumb({ box }: { box: Box }): JSX.Element {
  return (
    <a class="code" href={hrefWith({ zoom: zoomOf(box) })} title={box.frame.name}>
      {fittingForm(box.name.forms, CRUMB_LETTERS)}
    </a>
  );
}

function Between({ boxes }: { boxes: Box[] }): JSX.Element {
  const choose = (index: number): void => go(hrefWith({ zoom: zoomOf(boxes[index] as Box) }));
  return (
    <select
      aria-label="Frames in between"
      value=""
      onChange={(event) => choose(Number(event.currentTarget.value))}
    >
      <option value="" hidden>
        {boxes.length} more
      </option>
      {boxes.map((box, index) => (
        <option key={box.depth} value={index}>
          {fittingForm(box.name.forms, 3 * CRUMB_LETTERS)}
        </option>
      ))}
    </select>
  );
}

export function Trail(props: {
  about: About;
  excerpt: Excerpt;
  top: Box;
  found?: Found;
}): JSX.Element {
  const { excerpt, top, found } = props;
  const [root = top, ...path] = pathTo(top);
  const between = path.splice(0, Math.max(0, path.length - LAST_CRUMBS));
  const steps = [
    <Crumb key="root" box={root} />,
    ...(between.length ? [<Between key="between" boxes={between} />] : []),
    ...path.map((box) => <Crumb key={box.depth} box={box} />),
  ];
  return (
    <div class="trail">
      <label class="field" title="Start from the innermost frames, and go on to their callers">
        <input
          type="checkbox"
          checked={excerpt.inverted}
          onChange={() => go(hrefWith({ inverted: excerpt.inverted ? null : 1, zoom: null }))}
        />
        <span>Inverted</span>
      </label>
      <nav aria-label="Zoom">{steps.flatMap((step, index) => (index ? ["›", step] : step))}</nav>
      {top === root && <span class="faint">{meaningOf(props.about)}</span>}
      {found && (
        <output class="push">
          {found.isExact ? "Matches" : "Matches among these boxes"}: {figures(excerpt, found.total)}
        </output>
      )}
    </div>
  );
}
