// How threads and goroutines spent their lives.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { amount, percent } from "../amounts";
import { useAnswer } from "../api";
import { Answer } from "../parts";
import { colourOf } from "../plot";
import { answerAddress, type ViewProps } from "../recording/about";
import { go, hrefWith } from "../route";
import { type Column, Table } from "../table";
import { Stack, type StackFrame } from "./cells";
import { searchOf } from "./links";

/** Each with what it means, and its place in the palette. */
const ACTIVITIES = {
  running: ["on a CPU", 2],
  io: ["waiting for I/O", 0],
  block: ["blocked", 3],
  sleep: ["asleep", 4],
  syscall: ["in system calls", 6],
  sched: ["waiting for a CPU", 1],
  start: ["waiting to start", 5],
  gc: ["for the collector", 8],
  partial: ["in a wait that was cut", -1],
} as const;

type Activity = keyof typeof ACTIVITIES;
type Life = { life: number } & Partial<Record<Activity, number | null>>;

interface Thread extends Life {
  process: string;
  pid: number;
  tid: number | null;
  name: string;
  threads: number;
  waited: number;
  holder: number | null;
  wait: string | null;
  frames: StackFrame[];
}

interface Goroutines extends Life {
  function: string;
  goroutines: number;
}

function colour(activity: Activity): string {
  const index = ACTIVITIES[activity][1];
  return colourOf({ isRest: index < 0 }, index);
}

function activitiesOf(rows: Life[]): Activity[] {
  return (Object.keys(ACTIVITIES) as Activity[]).filter((name) => rows.some((row) => row[name]));
}

function Split({ row }: { row: Life }): JSX.Element {
  return (
    <span class="life-split">
      {activitiesOf([row]).map((name) => (
        <i
          key={name}
          title={`${percent(row[name] ?? null, row.life)} ${ACTIVITIES[name][0]}`}
          style={{ width: percent(row[name] ?? null, row.life), background: colour(name) }}
        />
      ))}
    </span>
  );
}

function Key({ activities }: { activities: Activity[] }): JSX.Element {
  return (
    <ul class="legend">
      {activities.map((name) => (
        <li key={name}>
          <i style={{ background: colour(name) }} />
          {name}: <span class="faint">{ACTIVITIES[name][0]}</span>
        </li>
      ))}
    </ul>
  );
}

function lifeColumns(activities: Activity[]): Column<Life>[] {
  const time = (name: Activity | "life"): Column<Life> => ({
    name,
    heading: name,
    width: "80px",
    unit: "nanoseconds",
    value: (row) => row[name] ?? null,
  });
  return [
    {
      name: "split",
      heading: "How it was spent",
      width: "minmax(130px, 1fr)",
      show: (row) => <Split row={row} />,
    },
    time("life"),
    ...activities.map(time),
  ];
}

const THREAD_COLUMNS: Column<Thread>[] = [
  { name: "name", heading: "Thread", width: "minmax(90px, 130px)", value: ({ name }) => name },
  {
    name: "tid",
    heading: "Id",
    width: "72px",
    value: ({ tid }) => tid,
    show: ({ tid, threads }) => tid ?? `× ${threads}`,
  },
  {
    name: "process",
    heading: "Process",
    width: "minmax(90px, 160px)",
    value: (row) => `${row.process} (${row.pid})`,
  },
];

const WAIT_COLUMN: Column<Thread> = {
  name: "wait",
  heading: "Waiting at the end",
  width: "minmax(140px, 1.5fr)",
  value: ({ wait, holder }) => wait && `${wait}${holder ? `, held by ${holder}` : ""}`,
};

function ThreadList(props: ViewProps & { threads: Thread[] }): JSX.Element {
  const { threads, place } = props;
  const search = searchOf(place);
  const rows = useMemo(
    () =>
      threads.filter(({ name, tid, process, pid, wait }) =>
        [name, tid, process, pid, wait].join(" ").toLowerCase().includes(search),
      ),
    [threads, search],
  );
  const activities = useMemo(() => activitiesOf(threads), [threads]);
  const waiting = rows.filter(({ wait }) => wait);
  const tid = Number(place.parameters.get("thread"));
  const chosen = tid
    ? [...waiting, ...rows].find((row) => row.tid === tid)
    : (waiting.find(({ holder }) => holder) ?? waiting[0]);
  const title = ({ name, tid, wait, waited }: Thread): string =>
    wait
      ? `${name} (${tid}) had waited for ${amount("nanoseconds", waited)} at the end: ${wait}`
      : `${name} (${tid}) was in no wait at the end`;
  return (
    <>
      <Key activities={activities} />
      <Table<Thread>
        label="Threads"
        columns={[...THREAD_COLUMNS, ...lifeColumns(activities), WAIT_COLUMN]}
        rows={rows}
        onOpen={({ tid }) => go(hrefWith({ thread: tid }), true)}
        isChosen={(row) => row === chosen}
        empty="No thread matches."
      />
      {chosen && (
        <Stack
          {...props}
          title={title(chosen)}
          frames={chosen.frames}
          leadsTo={{ profile: "partial", metric: null }}
        />
      )}
    </>
  );
}

export function Threads(props: ViewProps): JSX.Element {
  const asked = useAnswer<Thread[]>(answerAddress(props.id, "threads", props.options));
  return <Answer of={asked}>{(threads) => <ThreadList {...props} threads={threads} />}</Answer>;
}

const GROUP_COLUMNS: Column<Goroutines>[] = [
  {
    name: "function",
    heading: "Entry function",
    width: "minmax(160px, 2fr)",
    value: (row) => row.function,
  },
  {
    name: "goroutines",
    heading: "Count",
    width: "70px",
    unit: "count",
    value: (row) => row.goroutines,
  },
];

export function GoroutineTable({ id, place }: ViewProps): JSX.Element {
  const asked = useAnswer<Goroutines[]>(answerAddress(id, "goroutines"));
  return (
    <Answer of={asked}>
      {(groups) => (
        <>
          <Key activities={activitiesOf(groups)} />
          <Table<Goroutines>
            label="Goroutines"
            columns={[...GROUP_COLUMNS, ...lifeColumns(activitiesOf(groups))]}
            rows={groups.filter((row) => row.function.toLowerCase().includes(searchOf(place)))}
            empty="No entry function matches."
          />
        </>
      )}
    </Answer>
  );
}
