// The tray of jobs, which is in the bar above every section.
import "./jobs.css";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { address, type Failure, send, useAnswer } from "../api";
import { Message } from "../parts";
import { href } from "../route";
import { type Identity, processHref, THIS_HOST } from "./subject";

const STARTED = "job-started";
const BUSY_PERIOD = 400;
const IDLE_PERIOD = 5000;

interface Job extends Identity {
  id: number;
  host: string;
  kind: string;
  name: string;
  time: number;
  state: "running" | "cancelling" | "done" | "cancelled" | "failed";
  progress: { task: string; done: number; total: number | null } | null;
  recording: string | null;
  error: string | null;
  log: string[];
}

/** The tray then opens. */
export async function startJob(order: object): Promise<void> {
  await send("POST", address(["jobs"]), order);
  dispatchEvent(new Event(STARTED));
}

function Entry(props: {
  job: Job;
  act: (method: string, ...path: string[]) => void;
  onLeave: () => void;
}): JSX.Element {
  const { job, act } = props;
  const { progress } = job;
  return (
    <li>
      <div class="line">
        <span class="what">
          <strong>{job.kind}</strong> of <a href={processHref(job)}>{job.name}</a>{" "}
          <span class="faint">pid {job.pid}</span>
        </span>
        {job.recording && (
          <a
            class="button primary"
            href={href(["recording", job.recording])}
            onClick={props.onLeave}
          >
            Open
          </a>
        )}
        {progress ? (
          <button
            type="button"
            title="What is recorded so far is kept"
            disabled={job.state === "cancelling"}
            onClick={() => act("POST", "cancel")}
          >
            Cancel
          </button>
        ) : (
          <button type="button" title="The recording stays" onClick={() => act("DELETE")}>
            Dismiss
          </button>
        )}
      </div>
      {progress && (
        <progress
          aria-label={progress.task}
          {...(progress.total && { value: progress.done, max: progress.total })}
        />
      )}
      {job.error && <Message kind="error">{job.error}</Message>}
      <details>
        <summary class="faint">
          {job.host !== THIS_HOST && `on ${job.host} · `}
          {job.state === "running" ? progress?.task : job.state}
          {progress?.total ? `, ${progress.done} of ${progress.total}` : ""} · started at{" "}
          {new Date(job.time).toLocaleTimeString()} · log
        </summary>
        <pre class="code">{job.log.join("\n")}</pre>
      </details>
    </li>
  );
}

export function Jobs(): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const [period, setPeriod] = useState(IDLE_PERIOD);
  const [failure, setFailure] = useState<Failure>();
  const { value: jobs = [], reload } = useAnswer<Job[]>(address(["jobs"]), period);
  const running = jobs.filter(({ progress }) => progress).length;
  const ready = jobs.filter(({ recording }) => recording).length;
  useEffect(() => setPeriod(running ? BUSY_PERIOD : IDLE_PERIOD), [running]);
  useEffect(() => {
    const abort = new AbortController();
    const { signal } = abort;
    addEventListener(STARTED, reload, { signal });
    addEventListener(STARTED, () => setOpen(true), { signal });
    addEventListener("keydown", ({ key }) => key === "Escape" && setOpen(false), { signal });
    return () => abort.abort();
  }, []);
  const actOn =
    (job: Job) =>
    (method: string, ...path: string[]) => {
      setFailure(undefined);
      send(method, address(["jobs", job.id, ...path])).then(reload, setFailure);
    };
  return (
    <div class="jobs push">
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        Jobs
        <span aria-live="polite">
          {running ? `: ${running} running` : ready ? `: ${ready} ready` : ""}
        </span>
      </button>
      {isOpen && (
        <section aria-label="Jobs">
          {failure && <Message kind="error">{failure.message}</Message>}
          {!jobs.length && <p class="faint">No jobs yet. Open a process, and record it.</p>}
          <ul>
            {jobs.map((job) => (
              <Entry key={job.id} job={job} act={actOn(job)} onLeave={() => setOpen(false)} />
            ))}
          </ul>
          {running > 0 && <p class="faint">Jobs go on if you close this page.</p>}
        </section>
      )}
    </div>
  );
}
