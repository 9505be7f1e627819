// A machine: its CPUs and memory as they move, above its processes.
import "./live.css";
import type { JSX } from "preact";
import { amount } from "../amounts";
import { Message } from "../parts";
import { valueText } from "../plot";
import { href, type Place } from "../route";
import { Processes } from "./processes";
import { Chooser, nameOf, Reached, RootNote, useFacts } from "./reach";
import { type Line, Moving, Panel, type Sample, Spark, useSamples } from "./samples";
import { currentHost, machineAddress, machineHref } from "./subject";

const CPU_SLOTS = 30;

type Shares = Record<"user" | "system" | "idle" | "iowait" | "steal", number | null>;

interface Stats
  extends Sample,
    Shares,
    Record<"total" | "used" | "available" | "swap", number | null> {
  cpus: (Shares & { cpu: number })[];
}

const CPU_LINES: Line<Stats>[] = [
  { label: "user", value: ({ user }) => user },
  { label: "system", value: ({ system }) => system },
  { label: "iowait", value: ({ iowait }) => iowait, hint: "Idle, while I/O is under way" },
  { label: "steal", value: ({ steal }) => steal, hint: "Taken by other virtual machines" },
  { label: "idle", value: ({ idle }) => idle, isRest: true },
];

const MEMORY_LINES: Line<Stats>[] = [
  { label: "used", value: ({ used }) => used },
  { label: "available", value: ({ available }) => available, isRest: true },
];

function Cpus({ samples }: { samples: Stats[] }): JSX.Element {
  const cpus = samples.at(-1)?.cpus ?? [];
  const recent = samples
    .slice(-CPU_SLOTS)
    .map((sample) => new Map(sample.cpus.map((shares) => [shares.cpu, shares])));
  const rows = Math.max(1, Math.round(Math.sqrt(cpus.length / 4)));
  return (
    <Panel title="Each CPU">
      <div class="cpus" style={{ "--across": Math.ceil(cpus.length / rows) || 1 }}>
        {cpus.map((now) => {
          const past = recent.map((sample) => sample.get(now.cpu));
          const user = past.map((shares) => (shares?.user ?? 0) / 100);
          const busy = past.map((shares, at) => (user[at] ?? 0) + (shares?.system ?? 0) / 100);
          const states = (["user", "system", "idle"] as const).map(
            (state) => `${state} ${valueText("percent", now[state])}`,
          );
          const label = `CPU ${now.cpu}: ${states.join(", ")}`;
          return (
            <div key={now.cpu}>
              <Spark label={label} areas={[busy, user]} slots={CPU_SLOTS} />
              <span>{now.cpu}</span>
            </div>
          );
        })}
      </div>
    </Panel>
  );
}

function Watched({ place }: { place: Place }): JSX.Element {
  const machine = useFacts();
  const host = currentHost();
  const { samples, value, failure } = useSamples<Stats, { survey_interval: number }>((parameters) =>
    machineAddress(["stats"], parameters),
  );
  const now = samples.at(-1);
  const facts = [
    host && machine.own_name,
    `${machine.is_android ? "Android, on " : ""}Linux ${machine.kernel} ${machine.architecture}`,
    now?.cpus.length && `${now.cpus.length} ${now.cpus.length === 1 ? "CPU" : "CPUs"}`,
    now?.total && `${amount("bytes", now.total)} of RAM`,
    now?.swap && `${amount("bytes", now.swap)} in swap`,
  ];
  return (
    <>
      <div class="live-heading">
        <h1>{nameOf(machine)}</h1>
        <span class="faint">{facts.filter(Boolean).join(" · ")}</span>
        {host && (
          <a class="command" href={href(["settings"], { host })}>
            Its settings
          </a>
        )}
        <Chooser href={machineHref} />
      </div>
      {failure?.status ? <Message kind="error">{failure.message}</Message> : null}
      <div class="panels">
        <Moving
          label="CPU"
          unit="percent"
          top={100}
          isStacked
          samples={samples}
          lines={CPU_LINES}
        />
        <Cpus samples={samples} />
        <Moving label="Memory" unit="bytes" isStacked samples={samples} lines={MEMORY_LINES} />
      </div>
      <RootNote />
      <Processes place={place} interval={value?.survey_interval ?? 1e9} />
    </>
  );
}

export function Machine({ place }: { place: Place }): JSX.Element {
  return (
    <Reached>
      <Watched place={place} />
    </Reached>
  );
}
