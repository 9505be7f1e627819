// What was recorded, and what qualifies its figures.
import type { JSX } from "preact";
import { amount } from "../amounts";
import { Message } from "../parts";
import type { About, Note } from "./about";

const MOST_OPEN_NOTES = 2;

export function Heading({ about }: { about: About }): JSX.Element {
  const started = about.start_time ? new Date(about.start_time / 1e6) : undefined;
  const facts = [
    about.recorder,
    about.machine && `on ${about.machine}`,
    started?.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
    about.duration && amount("nanoseconds", about.duration),
    about.status && `exit status ${about.status}`,
    about.signal && `ended by signal ${about.signal}`,
  ];
  return (
    <div class="recording-heading">
      <h1 title={about.title}>{about.title || "Recording"}</h1>
      <span class="faint">{facts.filter(Boolean).join(" · ")}</span>
    </div>
  );
}

function Line({ note }: { note: Note }): JSX.Element {
  return (
    <Message kind={note.kind === "note" ? undefined : "warning"}>
      <strong>{note.kind}:</strong> {note.text}
    </Message>
  );
}

/** The first of each kind of caveat is always in sight. Hints wait behind a click. */
export function Notes({ notes }: { notes: Note[] }): JSX.Element | null {
  if (!notes.length) return null;
  const caveats = notes.filter(({ kind }) => kind !== "note");
  const open = caveats.filter(
    (note) =>
      caveats.length <= MOST_OPEN_NOTES || note === caveats.find(({ kind }) => kind === note.kind),
  );
  const folded = notes.filter((note) => !open.includes(note));
  const lines = (list: Note[]): JSX.Element[] =>
    list.map((note) => <Line key={note.text} note={note} />);
  return (
    <div class="recording-notes">
      {lines(open)}
      {folded.length > 0 && (
        <details>
          <summary class="faint">
            {folded.length} {open.length ? "more " : ""}
            {folded.length > 1 ? "notes" : "note"}: {folded[0]?.text}
          </summary>
          {lines(folded)}
        </details>
      )}
    </div>
  );
}
