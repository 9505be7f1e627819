// The process tree of a `files` recording, with the files of the chosen process.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useAnswer } from "../api";
import { Answer, Choice } from "../parts";
import { answerAddress, type ViewProps } from "../recording/about";
import { go, hrefWith } from "../route";
import { type Column, Table } from "../table";
import { Indented } from "./cells";
import { searchOf } from "./links";

interface Process {
  number: number;
  depth: number;
  pid: number;
  name: string;
  command: string;
  started: number;
  duration: number;
  ending: string;
  has_failed: boolean;
  paths: number;
  inputs: number;
  outputs: number;
}

interface File {
  path: string;
  ways: string;
  size: number | null;
  profiles: string[];
}

const FILE_COLUMNS: Column<File>[] = [
  {
    name: "path",
    heading: "Path",
    width: "minmax(140px, 1fr)",
    value: ({ path }) => path,
    show: ({ path }) => (
      <span class="mapped-name">
        <bdi>{path}</bdi>
      </span>
    ),
  },
  { name: "ways", heading: "How", width: "110px", value: ({ ways }) => ways },
  { name: "size", heading: "Size", width: "84px", unit: "bytes", value: ({ size }) => size },
];

function processColumns(isTree: boolean): Column<Process>[] {
  return [
    {
      name: "command",
      heading: "Command",
      width: "minmax(140px, 1fr)",
      value: ({ command }) => command,
      show: (row) => (
        <Indented depth={isTree ? row.depth : 0}>
          {row.has_failed && <span class="failed">{row.ending}: </span>}
          {row.command}
        </Indented>
      ),
    },
    {
      name: "started",
      heading: "Start",
      width: "74px",
      unit: "nanoseconds",
      value: (row) => row.started,
    },
    {
      name: "duration",
      heading: "Took",
      width: "74px",
      unit: "nanoseconds",
      value: (row) => row.duration,
    },
    { name: "inputs", heading: "Inputs", width: "76px", unit: "count", value: (row) => row.inputs },
    {
      name: "outputs",
      heading: "Outputs",
      width: "84px",
      unit: "count",
      value: (row) => row.outputs,
    },
  ];
}

function FileList(props: ViewProps & { files: File[] }): JSX.Element {
  const { files, place } = props;
  const kind = place.parameters.get("kind") ?? "";
  const text = place.parameters.get("path") ?? "";
  const ofKind = (name: string): File[] =>
    name ? files.filter(({ profiles }) => profiles.includes(name)) : files;
  const rows = useMemo(
    () => ofKind(kind).filter(({ path }) => path.toLowerCase().includes(text.toLowerCase())),
    [files, kind, text],
  );
  const kinds = ["", ...props.about.profiles.map(({ name }) => name)];
  return (
    <>
      <div class="bar">
        <Choice
          label="Kind"
          value={kind}
          options={kinds.map((name) => [name, `${name || "all"} (${ofKind(name).length})`])}
          href={(kind) => hrefWith({ kind })}
        />
        <input
          aria-label="Search its paths"
          placeholder="Search its paths"
          value={text}
          onInput={(event) => go(hrefWith({ path: event.currentTarget.value }), true)}
        />
      </div>
      <Table
        label="Files"
        columns={FILE_COLUMNS}
        rows={rows}
        orderParameter="sort_files"
        empty="It touched no such path."
      />
    </>
  );
}

function Files(props: ViewProps & { process: Process }): JSX.Element {
  const { number, pid, name, ending, command } = props.process;
  const asked = useAnswer<File[]>(answerAddress(props.id, "files", { ...props.options, number }));
  return (
    <div class="fill">
      <h2>
        {name} (pid {pid})<span class="faint">{ending}</span>
      </h2>
      <div class="code whole-command">{command}</div>
      <Answer of={asked}>{(files) => <FileList {...props} files={files} />}</Answer>
    </div>
  );
}

function Forest(props: ViewProps & { processes: Process[] }): JSX.Element {
  const { parameters } = props.place;
  const [search, isFocused] = [searchOf(props.place), parameters.has("focus")];
  const rows = useMemo(
    () =>
      props.processes.filter(
        ({ pid, name, command, paths }) =>
          (paths || !isFocused) && `${pid} ${name} ${command}`.toLowerCase().includes(search),
      ),
    [props.processes, search, isFocused],
  );
  const number = Number(parameters.get("number"));
  const chosen = rows.find((row) => row.number === number) ?? rows[0];
  const isTree = rows.length === props.processes.length && !parameters.has("sort");
  return (
    <div class="side-by-side">
      <Table
        label="Processes"
        columns={processColumns(isTree)}
        rows={rows}
        onOpen={({ number }) => go(hrefWith({ number }), true)}
        isChosen={(row) => row === chosen}
        empty="No command matches. To find who touched a path, use the filter focus."
      />
      {chosen && <Files {...props} process={chosen} />}
    </div>
  );
}

export function Processes(props: ViewProps): JSX.Element {
  const asked = useAnswer<Process[]>(answerAddress(props.id, "processes", props.options));
  return <Answer of={asked}>{(processes) => <Forest {...props} processes={processes} />}</Answer>;
}
