// A process's mappings, each with a picture of its resident pages.
import "./mappings.css";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { amount } from "./amounts";
import { Search } from "./parts";
import type { Place } from "./route";
import { type Column, Table } from "./table";

const MOST_CELLS = 100;
const LEAST_HEIGHT = 0.25;

type Counter = "rss" | "pss" | "swap" | `${"private" | "shared"}_${"dirty" | "clean"}`;
type Address = "start" | "end" | "offset";

/** As `proclens maps --format json` has it, with addresses in hex. */
export interface Mapping extends Record<Counter, number | null>, Record<Address, string> {
  size: number;
  protection: string;
  name: string;
  deleted: boolean;
  page_size: number | null;
  /** The first page and the length of each. */
  resident_runs: [number, number][] | null;
}

/** How full each of so many equal parts of the pages is. */
function fillings(runs: [number, number][], pages: number, cells: number): number[] {
  const filled = new Array<number>(cells).fill(0);
  for (const [first, length] of runs) {
    const [from, to] = [(first * cells) / pages, ((first + length) * cells) / pages];
    for (let cell = Math.floor(from); cell < Math.min(to, cells); cell++)
      filled[cell] = (filled[cell] ?? 0) + Math.min(to, cell + 1) - Math.max(from, cell);
  }
  return filled;
}

function Resident({ mapping }: { mapping: Mapping }): JSX.Element | null {
  if (!mapping.resident_runs || !mapping.page_size) return null;
  const pages = mapping.size / mapping.page_size;
  const cells = Math.min(pages, MOST_CELLS);
  const bars = fillings(mapping.resident_runs, pages, cells).map((filling, cell) =>
    filling ? `M${cell},1v-${Math.max(filling, LEAST_HEIGHT).toFixed(2)}h1V1z` : "",
  );
  return (
    <svg class="resident" viewBox={`0 0 ${cells} 1`} preserveAspectRatio="none" role="img">
      <title>{`${amount("bytes", mapping.rss)} of ${amount("bytes", mapping.size)} in RAM`}</title>
      <path d={bars.join("")} />
    </svg>
  );
}

function size(name: Counter | "size", heading: string, hint?: string): Column<Mapping> {
  return { name, heading, hint, width: "78px", unit: "bytes", value: (row) => row[name] };
}

function hex(name: Address, heading: string, width: string): Column<Mapping> {
  const value = (row: Mapping): string => row[name].slice(2).padStart(16, "0");
  return {
    name,
    heading,
    width,
    value,
    show: (row) => <span class="code">{row[name].slice(2)}</span>,
  };
}

function nameOf({ name, deleted }: Mapping): string {
  return `${name || "[anon]"}${deleted ? " (deleted)" : ""}`;
}

const COLUMNS: Column<Mapping>[] = [
  {
    name: "name",
    heading: "Name",
    width: "minmax(120px, 1fr)",
    value: nameOf,
    show: (row) => (
      <span class="mapped-name">
        <bdi>{nameOf(row)}</bdi>
      </span>
    ),
  },
  hex("start", "Start", "104px"),
  hex("end", "End", "104px"),
  {
    name: "protection",
    heading: "Prot",
    width: "52px",
    value: (row) => row.protection,
    show: (row) => <span class="code">{row.protection}</span>,
  },
  hex("offset", "Offset", "78px"),
  size("size", "Size"),
  {
    name: "resident",
    heading: "In RAM",
    hint: "From the mapping's start to its end",
    width: "96px",
    show: (row) => <Resident mapping={row} />,
  },
  size("rss", "RSS"),
  size("pss", "PSS", "With each shared page split among its sharers"),
  size("private_dirty", "P. dirty", "Private and dirty"),
  size("private_clean", "P. clean", "Private and clean"),
  size("shared_dirty", "S. dirty", "Shared and dirty"),
  size("shared_clean", "S. clean", "Shared and clean"),
  size("swap", "Swap"),
];

export function MappingTable({ rows, place }: { rows: Mapping[]; place: Place }): JSX.Element {
  const search = (place.parameters.get("search") ?? "").trim().toLowerCase();
  const found = useMemo(
    () =>
      rows.filter((row) =>
        `${nameOf(row)} ${row.protection} ${row.start}`.toLowerCase().includes(search),
      ),
    [rows, search],
  );
  const hasSwap = useMemo(() => rows.some(({ swap }) => swap), [rows]);
  return (
    <>
      <div class="bar">
        <Search place={place} hint="Search mappings" />
        <span class="faint">
          {search && `${amount("count", found.length)} of `}
          {amount("count", rows.length)} mappings
        </span>
      </div>
      <Table
        label="Mappings"
        columns={COLUMNS.filter(({ name }) => hasSwap || name !== "swap")}
        rows={found}
        order="-rss"
        empty="No mapping matches."
      />
    </>
  );
}
