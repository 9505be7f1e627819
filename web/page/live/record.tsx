// The buttons that record a process.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Failure } from "../api";
import { Message } from "../parts";
import { startJob } from "./jobs";
import { useFacts } from "./reach";
import { currentHost, type Detail } from "./subject";

function Amount(props: {
  label: string;
  name: string;
  initial: number;
  most: number;
  unit?: string;
}): JSX.Element {
  const { name, unit } = props;
  return (
    <label class="field">
      {props.label}
      <input
        type="number"
        name={name}
        aria-label={name}
        required
        min={unit ? 0.01 : 1}
        max={props.most}
        step={unit ? "any" : 1}
        defaultValue={props.initial}
      />
      {unit}
    </label>
  );
}

export function RecordBar({ process }: { process: Detail }): JSX.Element {
  const [tree, setTree] = useState(false);
  const [failure, setFailure] = useState<Failure>();
  const { jobs } = useFacts();
  const isUntracked = process.heap_tracked === false && jobs.includes("heap");
  const onSubmit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const fields: Record<string, unknown> = {};
    new FormData(event.currentTarget).forEach((value, name) => {
      fields[name] = value;
    });
    const target = {
      host: currentHost() ?? undefined,
      pid: process.pid,
      start: process.start_ticks,
    };
    setFailure(undefined);
    startJob({ ...fields, ...target, tree }).catch(setFailure);
  };
  return (
    <>
      <div class="bar record">
        {isUntracked && (
          <form onSubmit={onSubmit}>
            <input type="hidden" name="kind" value="heap" />
            <button
              type="submit"
              class="primary"
              title="Attaches to it, shows the code whose allocations stay, and detaches"
            >
              Track allocations
            </button>
            <Amount label="for" name="duration" initial={10} most={3600} unit="s" />
          </form>
        )}
        <form onSubmit={onSubmit}>
          <input type="hidden" name="kind" value="series" />
          <button
            type="submit"
            class={isUntracked ? undefined : "primary"}
            title="Takes snapshots, and shows what grows from one to the next"
          >
            Record growth
          </button>
          <Amount label="in" name="count" initial={10} most={10000} />
          <Amount label="snapshots, every" name="interval" initial={1} most={3600} unit="s" />
        </form>
        <form onSubmit={onSubmit}>
          <input type="hidden" name="kind" value="snapshot" />
          <button type="submit" title="Shows what each resident byte is for">
            Take a snapshot
          </button>
        </form>
        {jobs.includes("waits") && (
          <form onSubmit={onSubmit}>
            <input type="hidden" name="kind" value="waits" />
            <button
              type="submit"
              title="Shows where its threads wait: for locks, I/O, sleep or a CPU"
            >
              Record waits
            </button>
            <Amount label="for" name="duration" initial={5} most={3600} unit="s" />
          </form>
        )}
        <label class="field">
          <input type="checkbox" checked={tree} onChange={() => setTree(!tree)} />
          descendants too
        </label>
      </div>
      {failure && <Message kind="error">{failure.message}</Message>}
      {!jobs.includes("heap") && (
        <p class="faint hint">
          Tracking allocations and recording waits attach to a process, which works only on the
          server's own machine.
        </p>
      )}
      {isUntracked && (
        <p class="faint hint">
          Tracking allocations names the code that keeps memory, and slows the process while it
          lasts. Without it, snapshots show only which kind of memory is there and grows.
        </p>
      )}
    </>
  );
}
