// The columns that the tables of frames share.
import { type Column, Share } from "../table";
import { amountIn, type Frame, placeOf, shareIn, type Whole } from "./frames";

const HINTS = {
  self: "What it has itself, without what it calls",
  total: "With all that it calls",
};

export function amountColumn<Name extends keyof typeof HINTS>(
  whole: Whole,
  name: Name,
  scale: number,
): Column<Record<Name, number | null>> {
  return {
    name,
    heading: name === "self" ? "Self" : "Total",
    hint: HINTS[name],
    width: whole.compared ? "104px" : "152px",
    unit: whole.unit,
    value: (row) => row[name],
    show: (row) =>
      row[name] !== 0 && (
        <Share part={row[name]} whole={scale}>
          {amountIn(whole, row[name])}
          {!whole.compared && <span class="frame-share">{shareIn(whole, row[name])}</span>}
        </Share>
      ),
  };
}

/** What a full bar stands for. */
export function scaleOf(whole: Whole, rows: { total: number | null }[]): number {
  return rows.reduce((most, row) => Math.max(most, Math.abs(row.total ?? 0)), whole.total ?? 0);
}

export const NAME_COLUMN: Column<Frame> = {
  name: "name",
  heading: "Name",
  width: "minmax(120px, 3fr)",
  value: ({ name }) => name,
  show: ({ name, short }) => <span class="code">{short ?? name}</span>,
};

export const PLACE_COLUMN: Column<Frame> = {
  name: "place",
  heading: "Where",
  width: "minmax(70px, 1fr)",
  value: ({ file, module }) => file || module,
  show: (frame) => <span class="faint">{placeOf(frame)}</span>,
};
