// The call tree as a table whose rows open. What an answer leaves out is fetched when it is opened.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Failure, get, hasServer, useAnswer } from "../api";
import { Answer, Message } from "../parts";
import { type Column, Table } from "../table";
import type { ViewProps } from "./about";
import {
  type Box,
  type Excerpt,
  excerptAddress,
  type Found,
  find,
  followZoom,
  readBoxes,
  zoomOf,
} from "./boxes";
import { zoomTo } from "./canvas";
import { amountColumn, PLACE_COLUMN, scaleOf } from "./columns";
import { actOnKey, inspect, Nothing } from "./frames";
import { Inspecting } from "./function";
import { Trail } from "./trail";

/** A row with this part of the whole starts open. */
const OPEN_SHARE = 0.1;
const INDENT_PIXELS = 12;

interface Row {
  box: Box;
  self: number | null;
  total: number | null;
  indent: number;
  /** An only child stands right below its parent, so that deep stacks stay in sight. */
  isOnly: boolean;
  isOpen: boolean;
}

function lacksChildren(box: Box): boolean {
  return box.children.reduce((sum, { weight }) => sum + weight, box.own) < box.weight;
}

function listRows(top: Box, isOpen: (box: Box) => boolean): Row[] {
  const rows: Row[] = [];
  for (const stack = [{ box: top, indent: 0, isOnly: false }]; stack.length; ) {
    const { box, indent, isOnly } = stack.pop() as Row;
    const row = { box, self: box.self, total: box.total, indent, isOnly, isOpen: isOpen(box) };
    rows.push(row);
    const hasOne = box.children.length === 1;
    for (const child of row.isOpen ? [...box.children].reverse() : [])
      stack.push({ box: child, indent: hasOne ? indent : indent + 1, isOnly: hasOne });
  }
  return rows;
}

function Name(props: {
  row: Row;
  found?: Found;
  open: () => void;
  close: () => void;
}): JSX.Element {
  const { box, indent, isOnly, isOpen } = props.row;
  const isLeaf = box.own === box.weight;
  return (
    <span class="tree-name" style={{ paddingLeft: `min(${indent * INDENT_PIXELS}px, 60%)` }}>
      <button
        type="button"
        tabIndex={-1}
        disabled={isLeaf}
        aria-expanded={isOpen && !isLeaf}
        aria-label="Children"
        onClick={isOpen ? props.close : props.open}
      >
        {isLeaf ? "·" : isOpen ? "▾" : "▸"}
      </button>
      {isOnly && <span class="faint">↳ </span>}
      <span class={props.found?.matches(box) ? "code tree-match" : "code"} title={box.frame.name}>
        {box.frame.short ?? box.frame.name}
      </span>
      {isOpen && lacksChildren(box) && (
        <button type="button" class="faint" disabled={!hasServer} onClick={props.open}>
          + smaller
        </button>
      )}
    </span>
  );
}

function Rows(props: ViewProps & { excerpt: Excerpt }): JSX.Element {
  const { excerpt, place } = props;
  const text = place.parameters.get("search") ?? "";
  const boxes = useMemo(() => readBoxes(excerpt), [excerpt]);
  const found = useMemo(() => find(excerpt, boxes, text), [boxes, text]);
  const [chosen, setChosen] = useState(new Map<Box, boolean>());
  const [failure, setFailure] = useState<Failure>();
  const top = followZoom(boxes[0] as Box, place.parameters.get("zoom") ?? "");
  const rows = useMemo(() => {
    const startsOpen = (box: Box): boolean =>
      found ? found.leads(box) && !found.matches(box) : box.weight >= OPEN_SHARE * top.weight;
    return listRows(top, (box) => chosen.get(box) ?? (box === top || startsOpen(box)));
  }, [top, found, chosen]);
  if (!top.weight) return <Nothing whole={excerpt} />;

  const setOpen = (box: Box, isOpen: boolean): void =>
    setChosen((old) => new Map(old).set(box, isOpen));
  const complete = async (box: Box): Promise<void> => {
    const zoom = zoomOf(box);
    const below = await get<Excerpt>(excerptAddress(props, "tree", { zoom }));
    box.children = followZoom(readBoxes(below)[0] as Box, zoom).children;
    setOpen(box, true);
  };
  const open = (box: Box): void => {
    if (hasServer && lacksChildren(box)) complete(box).catch(setFailure);
    else setOpen(box, true);
  };
  const onKey = (key: string, { box }: Row): boolean => {
    if (key === "ArrowRight") open(box);
    else if (key === "ArrowLeft") setOpen(box, false);
    else if (key === "z") zoomTo(box);
    else return Boolean(box.parent) && actOnKey(key, box.frame);
    return true;
  };
  const scale = scaleOf(excerpt, rows);
  const amounts = excerpt.inverted ? (["total"] as const) : (["total", "self"] as const);
  const columns: Column<Row>[] = [
    ...amounts.map((name) => ({ ...amountColumn(excerpt, name, scale), value: undefined })),
    {
      name: "name",
      heading: "Name",
      hint: "→ opens a row, ← closes it, and z zooms to it",
      width: "minmax(160px, 4fr)",
      show: (row) => (
        <Name
          {...{ row, found }}
          open={() => open(row.box)}
          close={() => setOpen(row.box, false)}
        />
      ),
    },
    { ...PLACE_COLUMN, value: undefined, show: ({ box }) => PLACE_COLUMN.show?.(box.frame) },
  ];
  return (
    <>
      <Trail about={props.about} excerpt={excerpt} top={top} found={found} />
      {failure && <Message kind="error">{failure.message}</Message>}
      <Table
        label="Tree"
        columns={columns}
        rows={rows}
        onOpen={({ box }) => box.parent && inspect(box.frame)}
        onKey={onKey}
      />
    </>
  );
}

export function Tree(props: ViewProps): JSX.Element {
  const asked = useAnswer<Excerpt>(excerptAddress(props, "tree"));
  return (
    <Inspecting {...props}>
      <Answer of={asked}>{(excerpt) => <Rows {...props} excerpt={excerpt} />}</Answer>
    </Inspecting>
  );
}
