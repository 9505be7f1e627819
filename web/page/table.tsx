// A table of any length: only the rows in sight are in the document.
import "./table.css";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { amount, type Unit } from "./amounts";
import { currentPlace, go, hrefWith } from "./route";

const ROW_HEIGHT = 26;
const SPARE_ROWS = 8;

export interface Column<Row> {
  /** In the URL, when the table is sorted by it. */
  name: string;
  heading: string;
  hint?: string;
  /** A track of a CSS grid, such as "90px" or "minmax(120px, 2fr)". */
  width: string;
  /** What it sorts by, and shows unless it has `show`. Without it, the column does not sort. */
  value?: (row: Row) => string | number | null;
  /** Makes it an amount, which stands at the right and sorts the largest first. */
  unit?: Unit;
  show?: (row: Row) => ComponentChildren;
}

export interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** Such as "-rss". Without it, the rows keep their order until the user sorts. */
  order?: string;
  /** The parameter that holds the order; "sort" by default. */
  orderParameter?: string;
  /** Called for a click on a row, and for Enter. */
  onOpen?: (row: Row) => void;
  /** Gets the other keys, with the row under the cursor, and returns whether it used one. */
  onKey?: (key: string, row: Row) => boolean;
  isChosen?: (row: Row) => boolean;
  empty?: string;
}

function sorted<Row>(rows: Row[], column: Column<Row> | undefined, sign: number): Row[] {
  const value = column?.value;
  if (!value) return rows;
  const keyed = rows.map((row) => ({ row, key: value(row) }));
  keyed.sort(({ key: a }, { key: b }) =>
    a === b ? 0 : a === null ? 1 : b === null ? -1 : a < b ? -sign : sign,
  );
  return keyed.map(({ row }) => row);
}

function Cell<Row>({ column, row }: { column: Column<Row>; row: Row }): JSX.Element {
  const value = column.value?.(row) ?? null;
  const text = column.unit ? amount(column.unit, value as number | null) : value;
  const isFaint = column.unit && column.value && !value;
  return (
    <td
      class={`${column.unit ? "amount" : ""} ${isFaint ? "faint" : ""}`}
      title={column.unit ? undefined : `${value ?? ""}`}
    >
      {column.show ? column.show(row) : text}
    </td>
  );
}

function Heading<Row>(props: {
  column: Column<Row>;
  order: string;
  parameter: string;
}): JSX.Element {
  const { column, order } = props;
  const direction =
    order === column.name ? "ascending" : order === `-${column.name}` ? "descending" : undefined;
  const falls = direction ? direction === "ascending" : column.unit;
  const sort = (): void =>
    go(hrefWith({ [props.parameter]: `${falls ? "-" : ""}${column.name}` }), true);
  return (
    <th class={column.unit && "amount"} aria-sort={direction} title={column.hint}>
      {column.value ? (
        <button type="button" onClick={sort}>
          {column.heading}
        </button>
      ) : (
        column.heading
      )}
    </th>
  );
}

export function Table<Row>(props: TableProps<Row>): JSX.Element {
  const { columns, orderParameter = "sort" } = props;
  const order = currentPlace().parameters.get(orderParameter) ?? props.order ?? "";
  const by = columns.find(({ name }) => name === order.replace(/^-/, ""));
  const rows = useMemo(
    () => sorted(props.rows, by, order[0] === "-" ? -1 : 1),
    [props.rows, order],
  );
  const frame = useRef<HTMLTableElement>(null);
  const [sight, setSight] = useState({ first: 0, count: 40 });
  const [cursor, setCursor] = useState(-1);

  const measure = (): void => {
    const { scrollTop = 0, clientHeight = 0 } = frame.current ?? {};
    setSight({
      first: Math.floor(scrollTop / ROW_HEIGHT),
      count: Math.ceil(clientHeight / ROW_HEIGHT),
    });
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => frame.current?.scrollTo({ top: 0 }), [order]);

  const moveTo = (wanted: number): void => {
    const index = Math.max(0, Math.min(rows.length - 1, wanted));
    const { scrollTop = 0, clientHeight = 0 } = frame.current ?? {};
    const least = (index + 2) * ROW_HEIGHT - clientHeight;
    frame.current?.scrollTo({ top: Math.min(index * ROW_HEIGHT, Math.max(scrollTop, least)) });
    setCursor(index);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: sight.count - 2,
      PageUp: 2 - sight.count,
      End: rows.length,
      Home: -rows.length,
    };
    const [step, row] = [steps[event.key], rows[cursor]];
    if (event.target !== frame.current || event.altKey) return;
    if (step) moveTo(cursor + step);
    else if (row && event.key === "Enter") props.onOpen?.(row);
    else if (!row || !props.onKey?.(event.key, row)) return;
    event.preventDefault();
  };
  const onClick = (event: MouseEvent, row: Row, index: number): void => {
    setCursor(index);
    const isControl = event.target instanceof Element && event.target.closest("a, button, input");
    if (!isControl && getSelection()?.isCollapsed !== false) props.onOpen?.(row);
  };

  const first = Math.max(0, Math.min(sight.first, rows.length - sight.count) - SPARE_ROWS);
  const shown = rows.slice(first, first + sight.count + 2 * SPARE_ROWS);
  return (
    <table
      ref={frame}
      class={props.onOpen ? "rows opens" : "rows"}
      style={{ "--columns": columns.map(({ width }) => width).join(" ") }}
      aria-label={props.label}
      aria-rowcount={rows.length + 1}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keys move a cursor through its rows
      tabIndex={0}
      onScroll={measure}
      onKeyDown={onKeyDown}
    >
      <thead>
        <tr>
          {columns.map((column) => (
            <Heading key={column.name} column={column} order={order} parameter={orderParameter} />
          ))}
        </tr>
      </thead>
      <tbody style={{ height: rows.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}>
        {shown.map((row, offset) => (
          <tr
            key={first + offset}
            class={`${first + offset === cursor ? "cursor" : ""} ${props.isChosen?.(row) ? "chosen" : ""}`}
            aria-rowindex={first + offset + 2}
            onClick={(event) => onClick(event, row, first + offset)}
          >
            {columns.map((column) => (
              <Cell key={column.name} column={column} row={row} />
            ))}
          </tr>
        ))}
      </tbody>
      {!rows.length && <caption>{props.empty ?? "Nothing to show."}</caption>}
    </table>
  );
}

/** A bar behind a cell's text, for a part of a whole. */
export function Share(props: {
  part: number | null;
  whole: number | null;
  children: ComponentChildren;
}): JSX.Element {
  const share = Math.min(1, Math.abs((props.part ?? 0) / (props.whole || 1)));
  return (
    <span class="share" style={{ "--share": `${100 * share}%` }}>
      {props.children}
    </span>
  );
}
