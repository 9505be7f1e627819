// The list of recordings. The parameter `open` shows one's snapshots, and `pick` those to compare.
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { amount } from "../amounts";
import { address, useAnswer, withToken } from "../api";
import { Answer, Search } from "../parts";
import { go, href, hrefWith, type Place } from "../route";
import { type Column, Table } from "../table";
import { ConfirmDelete } from "./confirm";
import { OpenButton, STORED_EVENT } from "./upload";

const REFRESH_MILLISECONDS = 3000;

interface Listed {
  id: string;
  name: string;
  recorder: string | null;
  command: string | null;
  machine: string | null;
  time: number | null;
  duration: number | null;
  size: number | null;
  is_given: boolean;
  is_uploaded: boolean;
  is_finished: boolean | null;
  error: string | null;
  snapshots: { time: number; label: string | null }[];
}

/** A recording, or one of its snapshots. Its key is ID or ID@N. */
interface Row {
  key: string;
  of: Listed;
  snapshot?: number;
}

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function snapshotRows(of: Listed): Row[] {
  return of.snapshots.map((_, index) => ({
    key: `${of.id}@${index + 1}`,
    of,
    snapshot: index + 1,
  }));
}

function findRow(list: Listed[], key: string): Row[] {
  const [id, number] = key.split("@");
  const of = list.find((listed) => listed.id === id);
  return of ? [{ key, of, snapshot: Number(number) || undefined }] : [];
}

/** A heap recording's first snapshot is its end, and the others are marks. */
function numberOf({ of, snapshot }: Row): number {
  return snapshot ?? (of.recorder === "heap" ? 1 : of.snapshots.length);
}

function momentOf(row: Row): Listed["snapshots"][number] | undefined {
  const moment = row.of.snapshots.at(numberOf(row) - 1);
  const isEnd = row.of.recorder === "heap" && numberOf(row) === 1;
  return moment && isEnd ? { ...moment, time: row.of.duration ?? 0 } : moment;
}

function nameOf({ of, snapshot }: Row): string {
  return snapshot ? `${of.name}, snapshot ${snapshot}` : of.name;
}

function hrefOf({ of, snapshot }: Row): string {
  return href(["recording", of.id], { snapshot });
}

/** A third pick takes the place of the first. */
function togglePick(picked: Row[], row: Row): void {
  const keys = picked.map(({ key }) => key);
  const others = keys.filter((key) => key !== row.key);
  go(hrefWith({ pick: keys.includes(row.key) ? others : [...keys, row.key].slice(-2) }), true);
}

function Comparison({ picked }: { picked: Row[] }): JSX.Element {
  const timeOf = (row: Row): number => (row.of.time ?? 0) + (momentOf(row)?.time ?? 0);
  const [base, shown] = [...picked].sort((a, b) => timeOf(a) - timeOf(b));
  if (!base || !shown)
    return <span class="faint">Tick {base ? "one more" : "two"} to see what changed.</span>;
  const isWithin = base.of === shown.of;
  const target = href(["recording", shown.of.id, "flame"], {
    snapshot: shown.snapshot,
    base: isWithin ? null : base.of.id,
    base_snapshot: base.snapshot ?? (isWithin ? numberOf(base) : null),
  });
  return (
    <>
      <a class="button primary" href={target}>
        Compare
      </a>
      <span class="faint comparison">
        from {nameOf(base)} to {isWithin ? `snapshot ${numberOf(shown)}` : nameOf(shown)}
      </span>
    </>
  );
}

function pickColumn(picked: Row[]): Column<Row> {
  const show = (row: Row): JSX.Element => (
    <input
      type="checkbox"
      class="pick"
      aria-label={`Compare ${nameOf(row)}`}
      disabled={row.of.error !== null}
      checked={picked.some(({ key }) => key === row.key)}
      onChange={() => togglePick(picked, row)}
    />
  );
  return { name: "pick", heading: "", width: "32px", show };
}

function Name({ of }: Row): JSX.Element {
  const isUnfinished = of.is_finished === false;
  return (
    <>
      {of.error ? of.name : <a href={href(["recording", of.id])}>{of.name}</a>}
      {of.is_given && (
        <span class="tag" title="A file of the command line">
          given
        </span>
      )}
      {of.is_uploaded && <span class="tag">uploaded</span>}
      {isUnfinished && <span class="tag">unfinished</span>}
    </>
  );
}

function Actions({ of, onDelete }: { of: Listed; onDelete: () => void }): JSX.Element {
  return (
    <span class="row-actions">
      {!!of.size && (
        <a href={withToken(address(["recordings", of.id, "download"]))} download>
          Download
        </a>
      )}
      {!of.is_given && (
        <button type="button" onClick={onDelete}>
          Delete
        </button>
      )}
    </span>
  );
}

const COLUMNS: Column<Row>[] = [
  {
    name: "name",
    heading: "Recording",
    width: "minmax(220px, 1fr)",
    value: ({ of }) => of.name,
    show: Name,
  },
  { name: "kind", heading: "Kind", width: "80px", value: ({ of }) => of.recorder },
  { name: "machine", heading: "Machine", width: "110px", value: ({ of }) => of.machine },
  {
    name: "command",
    heading: "Command",
    width: "minmax(160px, 1fr)",
    value: ({ of }) => of.error ?? of.command,
    show: ({ of }) =>
      of.error ? (
        <span class="damaged">{of.error.replace(/^\/.*\.lens /s, "The file ")}</span>
      ) : (
        <span class="code">{of.command}</span>
      ),
  },
  {
    name: "time",
    heading: "Recorded",
    width: "170px",
    unit: "count",
    value: ({ of }) => of.time,
    show: ({ of }) => of.time && dates.format(of.time / 1e6),
  },
  {
    name: "duration",
    heading: "Lasted",
    width: "80px",
    unit: "nanoseconds",
    value: ({ of }) => of.duration,
    show: ({ of }) => !!of.duration && amount("nanoseconds", of.duration),
  },
  { name: "size", heading: "Size", width: "90px", unit: "bytes", value: ({ of }) => of.size },
  {
    name: "snapshots",
    heading: "Snapshots",
    width: "104px",
    unit: "count",
    value: ({ of }) => of.snapshots.length,
    show: ({ of }) =>
      of.snapshots.length > 1 && <a href={hrefWith({ open: of.id })}>list {of.snapshots.length}</a>,
  },
];

const SNAPSHOT_COLUMNS: Column<Row>[] = [
  {
    name: "number",
    heading: "Snapshot",
    width: "120px",
    show: (row) => <a href={hrefOf(row)}>snapshot {row.snapshot}</a>,
  },
  {
    name: "time",
    heading: "After",
    width: "90px",
    unit: "nanoseconds",
    show: (row) => amount("nanoseconds", momentOf(row)?.time ?? null),
  },
  { name: "label", heading: "Label", width: "1fr", show: (row) => momentOf(row)?.label },
];

function Shelf(props: { list: Listed[]; place: Place; reload: () => void }): JSX.Element {
  const { list, place } = props;
  const [doomed, setDoomed] = useState<Listed | null>(null);
  const search = place.parameters.get("search")?.trim().toLowerCase() ?? "";
  const rows = useMemo(
    () =>
      list
        .filter((of) =>
          `${of.name} ${of.recorder} ${of.machine} ${of.command}`.toLowerCase().includes(search),
        )
        .sort(
          (a, b) => +b.is_given - +a.is_given || (a.is_given ? 0 : (b.time ?? 0) - (a.time ?? 0)),
        )
        .map((of) => ({ key: of.id, of })),
    [list, search],
  );
  const picked = place.parameters.getAll("pick").flatMap((key) => findRow(list, key));
  const opened = list.find(({ id }) => id === place.parameters.get("open"));
  const onKey = (key: string, row: Row): boolean => {
    if (key === " " && !row.of.error) togglePick(picked, row);
    else if (key === "Delete" && !row.snapshot && !row.of.is_given) setDoomed(row.of);
    else return false;
    return true;
  };
  const shared = { onKey, onOpen: (row: Row): void => go(hrefOf(row)) };
  const actions: Column<Row> = {
    name: "actions",
    heading: "",
    width: "150px",
    show: ({ of }) => <Actions of={of} onDelete={() => setDoomed(of)} />,
  };
  return (
    <>
      <div class="bar">
        <Search place={place} hint="Search recordings" />
        {list.length > 0 && <Comparison picked={picked} />}
        <span class="push faint">Drop a file anywhere, or</span>
        <OpenButton />
      </div>
      <Table
        {...shared}
        label="Recordings"
        columns={[pickColumn(picked), ...COLUMNS, actions]}
        rows={rows}
        isChosen={({ of }) => of === opened}
        empty={
          list.length
            ? "No recording matches the search."
            : "No recordings yet. Pick a process under Machine and record it, or open a file: a .lens, a Go trace, a pprof profile, smaps, or a log of strace."
        }
      />
      {opened && (
        <>
          <div class="bar">
            <h2>Snapshots of {opened.name}</h2>
            <a href={hrefWith({ open: null })}>Close</a>
          </div>
          <Table
            {...shared}
            label="Snapshots"
            columns={[pickColumn(picked), ...SNAPSHOT_COLUMNS]}
            rows={snapshotRows(opened)}
            orderParameter="snapshot_sort"
          />
        </>
      )}
      {doomed && (
        <ConfirmDelete
          name={doomed.name}
          target={address(["recordings", doomed.id])}
          onDeleted={props.reload}
          onClose={() => setDoomed(null)}
        />
      )}
    </>
  );
}

export function Recordings({ place }: { place: Place }): JSX.Element {
  const asked = useAnswer<Listed[]>(address(["recordings"]), REFRESH_MILLISECONDS);
  useEffect(() => {
    addEventListener(STORED_EVENT, asked.reload);
    return () => removeEventListener(STORED_EVENT, asked.reload);
  }, [asked.reload]);
  return (
    <Answer of={asked}>
      {(list) => <Shelf list={list} place={place} reload={asked.reload} />}
    </Answer>
  );
}
