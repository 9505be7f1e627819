// The largest functions.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { matchesPattern } from "../../flame/search";
import { amount } from "../amounts";
import { hasServer, useAnswer } from "../api";
import { Answer } from "../parts";
import { type Column, Table } from "../table";
import { answerAddress, meaningOf, type ViewProps } from "./about";
import { amountColumn, NAME_COLUMN, PLACE_COLUMN, scaleOf } from "./columns";
import { actOnKey, amountIn, areCalls, type Frame, inspect, Nothing, type Whole } from "./frames";
import { Inspecting } from "./function";

interface Row extends Frame {
  /** Its kind, in the rss profile. */
  memory?: string;
  self: number | null;
  total: number | null;
}

interface Ranking extends Whole {
  count: number;
  functions: Row[];
}

const MEMORY_COLUMN: Column<Row> = {
  name: "memory",
  heading: "Kind",
  width: "120px",
  value: ({ memory }) => memory ?? "",
};

function Rows({ ranking, about, place }: ViewProps & { ranking: Ranking }): JSX.Element {
  const text = place.parameters.get("search") ?? "";
  const rows = useMemo(() => {
    if (hasServer || !text) return ranking.functions;
    const matches = matchesPattern(text);
    return ranking.functions.filter(({ name, file }) => matches({ full: name, place: file }));
  }, [ranking, text]);
  if (!ranking.count && !text) return <Nothing whole={ranking} />;
  const ofFiles = about.profiles.some(({ name, of_files }) => of_files && name === about.profile);
  const scale = scaleOf(ranking, rows);
  const columns: Column<Row>[] = [
    ...(ofFiles ? [] : [amountColumn(ranking, "self", scale)]),
    amountColumn(ranking, "total", scale),
    ...(rows.some(({ memory }) => memory) ? [MEMORY_COLUMN] : []),
    NAME_COLUMN,
    ...(rows.some(({ file, module }) => file || module) ? [PLACE_COLUMN] : []),
  ];
  const more = areCalls(rows) ? "its callers, callees and source" : "its parts";
  const isCut = ranking.functions.length < ranking.count;
  return (
    <>
      <div class="trail">
        <strong>{amountIn(ranking, ranking.total)}</strong>
        <span class="faint">{meaningOf(about)}</span>
        <span class="faint push">
          {isCut &&
            `The largest ${amount("count", rows.length)} of ${amount("count", ranking.count)}. `}
          {!ofFiles && !place.parameters.has("function") && `Click a row for ${more}.`}
        </span>
      </div>
      <Table
        label="Top"
        columns={columns}
        rows={rows}
        empty="Nothing matches the search."
        onOpen={ofFiles ? undefined : inspect}
        onKey={actOnKey}
        isChosen={({ name }) => name === place.parameters.get("function")}
      />
    </>
  );
}

export function Top(props: ViewProps): JSX.Element {
  const search = hasServer ? props.place.parameters.get("search") : null;
  const asked = useAnswer<Ranking>(answerAddress(props.id, "top", { ...props.options, search }));
  return (
    <Inspecting {...props}>
      <Answer of={asked}>{(ranking) => <Rows {...props} ranking={ranking} />}</Answer>
    </Inspecting>
  );
}
