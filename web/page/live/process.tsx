// One running process: its charts, the buttons that record it, and the tabs about its memory.
import "./live.css";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useAnswer } from "../api";
import { type Mapping, MappingTable } from "../mappings";
import { Answer, Message, Tabs } from "../parts";
import type { Place } from "../route";
import { Pages } from "./pages";
import { nameOf, Reached, useFacts } from "./reach";
import { RecordBar } from "./record";
import { type Line, Moving, type Sample, useSamples } from "./samples";
import { Sharers } from "./sharers";
import {
  currentHost,
  type Detail,
  type Identity,
  machineHref,
  processAddress,
  processHref,
  type TabProps,
} from "./subject";

type Figure = "cpu" | "threads" | "rss" | "swap" | "minor_faults" | "major_faults";
type Stats = Sample & Record<Figure, number | null>;

function line(label: string, figure: Figure): Line<Stats> {
  return { label, value: (sample) => sample[figure] };
}

const CHARTS = [
  { label: "Memory", unit: "bytes", lines: [line("RSS", "rss"), line("swap", "swap")] },
  { label: "CPU", unit: "percent", lines: [line("of one core", "cpu")] },
  { label: "Threads", unit: "count", lines: [line("threads", "threads")] },
  {
    label: "Page faults in each sample",
    unit: "count",
    lines: [line("minor", "minor_faults"), line("major", "major_faults")],
  },
] as const;

function Mappings({ process, place }: TabProps): JSX.Element {
  const asked = useAnswer<Mapping[]>(processAddress(process, ["maps"]));
  return <Answer of={asked}>{(rows) => <MappingTable rows={rows} place={place} />}</Answer>;
}

const TABS = [
  { word: "mappings", label: "Mappings", View: Mappings },
  { word: "pages", label: "Pages", View: Pages },
  { word: "sharers", label: "Sharers", View: Sharers },
];

function Gone({ message }: { message: string }): JSX.Element {
  return (
    <Message kind="warning">
      {message}. <a href={machineHref(currentHost())}>See what runs now.</a>
    </Message>
  );
}

function Memory(props: TabProps): JSX.Element {
  const { process, place } = props;
  const [round, setRound] = useState(0);
  const tab = TABS.find(({ word }) => word === (place.path[2] ?? word));
  const tabs = TABS.map(({ word, label }) => ({
    label,
    href: processHref(process, word),
    isCurrent: word === tab?.word,
  }));
  return (
    <>
      <div class="bar live-tabs">
        <Tabs label="Memory" tabs={tabs} />
        <button type="button" class="push" onClick={() => setRound(round + 1)}>
          Read again
        </button>
      </div>
      {tab ? (
        <tab.View key={round} {...props} />
      ) : (
        <Message kind="error">There is no such tab.</Message>
      )}
    </>
  );
}

function Opened(props: TabProps): JSX.Element {
  const { process } = props;
  const machine = useFacts();
  const host = currentHost();
  const { samples, failure } = useSamples<Stats>((parameters) =>
    processAddress(process, ["stats"], parameters),
  );
  const obstacle = process.unreadable && <Message kind="warning">{process.unreadable}</Message>;
  return (
    <>
      <div class="live-heading">
        <h1>{process.name}</h1>
        <span class="faint" title={process.command}>
          {host && (
            <>
              on <a href={machineHref(host)}>{nameOf(machine)}</a> ·{" "}
            </>
          )}
          pid {process.pid} · {process.user}
          {process.parent_pid > 0 && (
            <>
              {" · "}
              <a href={processHref({ pid: process.parent_pid, start_ticks: null })}>parent</a>
            </>
          )}
          {process.command && ` · ${process.command}`}
        </span>
      </div>
      {failure ? <Gone message={failure.message} /> : obstacle || <RecordBar process={process} />}
      <div class="panels">
        {CHARTS.map(({ lines, ...chart }) => (
          <Moving key={chart.label} {...chart} height={90} samples={samples} lines={[...lines]} />
        ))}
      </div>
      {!obstacle && <Memory {...props} />}
    </>
  );
}

function Asking({ identity, place }: { identity: Identity; place: Place }): JSX.Element {
  const asked = useAnswer<Detail>(processAddress(identity, []));
  if (asked.failure?.status) return <Gone message={asked.failure.message} />;
  return (
    <Answer of={asked}>
      {(process) => <Opened key={process.start_ticks} process={process} place={place} />}
    </Answer>
  );
}

export function Process({ place }: { place: Place }): JSX.Element {
  const start = place.parameters.get("start");
  const identity = { pid: Number(place.path[1]), start_ticks: start ? Number(start) : null };
  return (
    <Reached>
      <Asking key={identity.pid} identity={identity} place={place} />
    </Reached>
  );
}
