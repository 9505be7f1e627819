// The stacks that allocate most, and the histogram of sizes.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { amount, change, percent } from "../amounts";
import { useAnswer } from "../api";
import { Answer } from "../parts";
import { answerAddress, type ViewProps } from "../recording/about";
import { go, hrefWith } from "../route";
import { type Column, Share, Table } from "../table";
import { Stack, type StackFrame } from "./cells";
import { searchOf } from "./links";

interface Amounts {
  total: number | null;
  count: number | null;
  /** The mean. */
  size: number | null;
}

interface Stacks {
  stack_count: number;
  total: number | null;
  compared: boolean;
  rows: (Amounts & { stack: number[]; is_cut: boolean })[];
  frames: StackFrame[];
}

interface Row extends Amounts {
  rank: number;
  frames: StackFrame[];
  is_cut: boolean;
}

interface SizeClass extends Amounts {
  name: string;
}

const CALLERS_IN_A_ROW = 4;
const MEAN: Column<Amounts> = {
  name: "size",
  heading: "Mean size",
  width: "100px",
  unit: "bytes",
  value: ({ size }) => size,
};

function summary({ frames }: Row): string {
  const own = frames.filter(({ is_minor }) => !is_minor);
  const shown = (own.length ? own : frames).slice(0, CALLERS_IN_A_ROW);
  return shown.map(({ brief }) => brief).join(" ← ");
}

function stackColumns({ total, compared }: Stacks): Column<Row>[] {
  const text = compared ? change : amount;
  return [
    {
      name: "total",
      heading: "Total",
      width: "110px",
      unit: "bytes",
      value: (row) => row.total,
      show: (row) => (
        <Share part={row.total} whole={total}>
          {text("bytes", row.total)}
        </Share>
      ),
    },
    MEAN,
    {
      name: "count",
      heading: "Count",
      width: "90px",
      unit: "count",
      value: (row) => row.count,
      show: (row) => text("count", row.count),
    },
    { name: "stack", heading: "Stack", width: "minmax(160px, 1fr)", value: summary },
  ];
}

function Listed(props: ViewProps & { stacks: Stacks }): JSX.Element {
  const { stacks, place } = props;
  const search = searchOf(place);
  const rows = useMemo(() => {
    const matches = stacks.frames.map((one) =>
      `${one.name} ${one.place}`.toLowerCase().includes(search),
    );
    return stacks.rows.flatMap((row, at) =>
      row.stack.some((index) => matches[index])
        ? { ...row, rank: at + 1, frames: row.stack.flatMap((index) => stacks.frames[index] ?? []) }
        : [],
    );
  }, [stacks, search]);
  const chosen = rows.find(({ rank }) => `${rank}` === place.parameters.get("row")) ?? rows[0];
  const isPart = stacks.rows.length < stacks.stack_count;
  return (
    <>
      <div class="side-by-side">
        <Table
          label="Allocations"
          columns={stackColumns(stacks)}
          rows={rows}
          onOpen={({ rank }) => go(hrefWith({ row: rank }), true)}
          isChosen={(row) => row === chosen}
          empty="No stack has any of this metric, or matches."
        />
        {chosen && (
          <Stack
            {...props}
            title={chosen.is_cut ? "The inner part of its stack" : "Its stack, from the inside"}
            frames={chosen.frames}
            leadsTo={{ profile: props.about.profile, metric: props.about.metric }}
          />
        )}
      </div>
      {isPart && (
        <span class="faint">
          These are the largest {stacks.rows.length} of {amount("count", stacks.stack_count)}{" "}
          stacks. A filter looks through them all.
        </span>
      )}
    </>
  );
}

export function Allocations(props: ViewProps): JSX.Element {
  const asked = useAnswer<Stacks>(answerAddress(props.id, "allocations", props.options));
  return <Answer of={asked}>{(stacks) => <Listed {...props} stacks={stacks} />}</Answer>;
}

function histogram(
  rows: SizeClass[],
  whole: Amounts,
  name: "count" | "total",
  heading: string,
): Column<SizeClass>[] {
  const highest = Math.max(1, ...rows.map((row) => row[name] ?? 0));
  const unit = name === "count" ? name : "bytes";
  return [
    { name, heading, width: "110px", unit, value: (row) => row[name] },
    {
      name: `${name}_share`,
      heading: `Share of ${heading.toLowerCase()}`,
      width: "minmax(120px, 1fr)",
      show: (row) => (
        <span class="histogram">
          <i style={{ width: `calc((100% - 52px) * ${(row[name] ?? 0) / highest})` }} />
          {percent(row[name], whole[name])}
        </span>
      ),
    },
  ];
}

export function Sizes({ id, options }: ViewProps): JSX.Element {
  const asked = useAnswer<Amounts & { rows: SizeClass[] }>(answerAddress(id, "sizes", options));
  return (
    <Answer of={asked}>
      {(sizes) => (
        <Table<SizeClass>
          label="Sizes"
          columns={[
            { name: "name", heading: "Requested size", width: "150px", show: ({ name }) => name },
            MEAN,
            ...histogram(sizes.rows, sizes, "count", "Calls"),
            ...histogram(sizes.rows, sizes, "total", "Bytes"),
          ]}
          rows={sizes.rows}
          empty="No allocation was recorded."
        />
      )}
    </Answer>
  );
}
