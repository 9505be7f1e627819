// The other processes that map a process's pages.
import type { JSX } from "preact";
import { amount } from "../amounts";
import { useAnswer } from "../api";
import { Answer, Message } from "../parts";
import { go } from "../route";
import { type Column, Share, Table } from "../table";
import { useFacts } from "./reach";
import { currentHost, processAddress, processHref, type TabProps } from "./subject";

interface Sharer {
  /** `null` stands for all that are out of sight. */
  pid: number | null;
  start_ticks: number | null;
  name: string | null;
  command: string | null;
  shared: number;
}

export function Sharers({ process }: TabProps): JSX.Element {
  const isAllowed = useFacts().sees_sharers;
  const asked = useAnswer<Sharer[]>(isAllowed ? processAddress(process, ["sharers"]) : null);
  if (!isAllowed)
    return (
      <Message>
        Only root can see who shares a page:{" "}
        {currentHost() ? (
          "connect as root"
        ) : (
          <>
            run <span class="code command">sudo proclens serve</span>
          </>
        )}
        . The mappings show how much is shared.
      </Message>
    );
  const columns: Column<Sharer>[] = [
    {
      name: "name",
      heading: "Name",
      width: "220px",
      value: ({ name }) => name ?? "[out of sight]",
    },
    { name: "pid", heading: "PID", width: "76px", value: ({ pid }) => pid },
    {
      name: "shared",
      heading: "Pages in common",
      hint: "Of this process's pages in RAM, those that the other maps too",
      width: "200px",
      unit: "bytes",
      value: ({ shared }) => shared,
      show: ({ shared }) => (
        <Share part={shared} whole={process.rss}>
          {amount("bytes", shared)}
        </Share>
      ),
    },
    {
      name: "command",
      heading: "Command",
      width: "minmax(120px, 1fr)",
      value: ({ command }) =>
        command ?? "Processes in other PID namespaces, or that may not be read",
    },
  ];
  return (
    <Answer of={asked}>
      {(rows) => (
        <Table
          label="Sharers"
          columns={columns}
          rows={rows}
          order="-shared"
          onOpen={({ pid, start_ticks }) => pid && go(processHref({ pid, start_ticks }, "sharers"))}
          empty="No other process maps any of its pages."
        />
      )}
    </Answer>
  );
}
