// The table of a machine's processes. Those that grow come first.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { amount, change } from "../amounts";
import { useAnswer } from "../api";
import { Answer, Search } from "../parts";
import { valueText } from "../plot";
import { go, hrefWith, type Place } from "../route";
import { type Column, Table } from "../table";
import { Spark } from "./samples";
import { machineAddress, processHref, type Summary } from "./subject";

interface Listed extends Summary {
  recent_cpu: number | null;
  growth: number | null;
  growth_time: number;
  growing: boolean;
  recent_rss: number[] | null;
  application: boolean;
}

function Growth({ process }: { process: Listed }): JSX.Element {
  const { growth, recent_rss: sizes } = process;
  const text = growth ? change("bytes", growth) : "–";
  const label = `${text} in the last ${amount("nanoseconds", process.growth_time)}`;
  if (!sizes) return <span title={growth ? label : undefined}>{text}</span>;
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const area = sizes.map((size) => (size - least) / (most - least));
  return (
    <strong class="growth" title={label}>
      <Spark label={label} areas={[area]} slots={sizes.length} />
      {text}
    </strong>
  );
}

function size(name: "rss" | "pss" | "uss" | "swap", heading: string, hint: string): Column<Listed> {
  return { name, heading, hint, width: "88px", unit: "bytes", value: (row) => row[name] };
}

const COLUMNS: Column<Listed>[] = [
  {
    name: "name",
    heading: "Name",
    width: "220px",
    value: ({ name }) => name,
    show: (process) => (
      <>
        <a href={processHref(process)} tabIndex={-1}>
          {process.name}
        </a>
        {process.growing && <mark class="growing">growing</mark>}
      </>
    ),
  },
  { name: "pid", heading: "PID", width: "76px", value: ({ pid }) => pid },
  { name: "user", heading: "User", width: "90px", value: ({ user }) => user },
  {
    name: "cpu",
    heading: "CPU",
    hint: "Since the last look. 100% is one core.",
    width: "66px",
    unit: "count",
    value: ({ recent_cpu }) => recent_cpu,
    show: ({ recent_cpu }) => valueText("percent", recent_cpu),
  },
  {
    name: "threads",
    heading: "Threads",
    width: "88px",
    unit: "count",
    value: (row) => row.threads,
  },
  size("rss", "RSS", "In RAM"),
  {
    name: "growth",
    heading: "Growth",
    hint: "The change of RSS in about the last minute that this page was open",
    width: "160px",
    unit: "bytes",
    value: ({ growth }) => growth,
    show: (process) => <Growth process={process} />,
  },
  size("pss", "PSS", "In RAM, with each shared page split among its sharers"),
  size("uss", "USS", "In RAM, and shared with no other process"),
  size("swap", "Swap", "In swap"),
  { name: "command", heading: "Command", width: "minmax(120px, 1fr)", value: (row) => row.command },
];

function byInterest(a: Listed, b: Listed): number {
  const growth = (process: Listed): number => (process.growing && process.growth) || 0;
  return growth(b) - growth(a) || +b.application - +a.application || (b.rss ?? 0) - (a.rss ?? 0);
}

function Switch(props: { place: Place; name: string; label: string; hint: string }): JSX.Element {
  return (
    <label class="field" title={props.hint}>
      <input
        type="checkbox"
        checked={props.place.parameters.has(props.name)}
        onChange={(event) => go(hrefWith({ [props.name]: event.currentTarget.checked ? 1 : null }))}
      />
      <span>{props.label}</span>
    </label>
  );
}

/** `interval` is the time between the server's surveys. */
export function Processes({ place, interval }: { place: Place; interval: number }): JSX.Element {
  const [all, pss] = ["all", "pss"].map((name) => place.parameters.has(name));
  const search = (place.parameters.get("search") ?? "").trim().toLowerCase();
  const target = machineAddress(["processes"], { pss: pss ? 1 : null });
  const asked = useAnswer<Listed[]>(target, interval / 1e6);
  const rows = useMemo(() => {
    const isWanted = ({ pid, name, user, command, application, growing }: Listed): boolean =>
      search
        ? `${pid} ${name} ${user} ${command}`.toLowerCase().includes(search)
        : all || application || growing;
    return (asked.value ?? []).filter(isWanted).sort(byInterest);
  }, [asked.value, all, search]);
  const counts = [rows.length, asked.value?.length ?? 0].map((count) => amount("count", count));
  return (
    <>
      <div class="bar">
        <Search place={place} hint="Search all processes" />
        <Switch
          place={place}
          name="all"
          label="All processes"
          hint="Also the system's services and the kernel's threads"
        />
        <Switch
          place={place}
          name="pss"
          label="PSS and USS"
          hint="The kernel must walk every page for these, so they are renewed less often"
        />
        <span class="faint push">
          {counts.join(" of ")} processes
          {interval > 1e9 && `, renewed every ${interval / 1e9} s`}. Open one to record it.
        </span>
      </div>
      <Answer of={asked}>
        {() => (
          <Table
            label="Processes"
            columns={COLUMNS.filter(({ name }) => pss || !/^[pu]ss$/.test(name))}
            rows={rows}
            onOpen={(process) => go(processHref(process))}
            empty={search ? "No process matches." : "No application runs. Try “All processes”."}
          />
        )}
      </Answer>
    </>
  );
}
