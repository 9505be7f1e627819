// The frame around every view. A section is one row of the table here.

/*! Has Preact, (c) 2015-present Jason Miller, and uPlot, (c) 2022 Leon Sorokin: MIT licence. */
import "./page.css";
import { type JSX, render } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { hasServer } from "./api";
import { Jobs } from "./live/jobs";
import { Machine } from "./live/machine";
import { Process } from "./live/process";
import { currentHost } from "./live/subject";
import { Message, Tabs } from "./parts";
import { Recording } from "./recording/recording";
import { href, type Place, usePlace } from "./route";
import { Recordings } from "./shelf/recordings";
import { Settings } from "./shelf/settings";
import { Uploads } from "./shelf/upload";

interface Section {
  /** The first word of its places' paths. */
  word: string;
  /** In the bar; without one, the bar marks the section before. */
  label?: string;
  View: (props: { place: Place }) => JSX.Element;
}

const SECTIONS: Section[] = [
  { word: "machine", label: "Machine", View: Machine },
  { word: "process", View: Process },
  { word: "recordings", label: "Recordings", View: Recordings },
  { word: "recording", View: Recording },
  { word: "settings", label: "Settings", View: Settings },
];

function focusSearch(event: KeyboardEvent): void {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea");
  if (event.key !== "/" || isTyping) return;
  event.preventDefault();
  document.querySelector<HTMLInputElement>("input[type=search]")?.select();
}

function Page(): JSX.Element {
  const place = usePlace();
  useEffect(() => addEventListener("keydown", focusSearch), []);
  const index = place.path.length ? SECTIONS.findIndex(({ word }) => word === place.path[0]) : 0;
  const View = SECTIONS[index]?.View;
  const marked = SECTIONS.filter(({ label }, at) => label && at <= index).at(-1);
  // The way back from the recordings leads to the machine that was last looked at.
  const host = useRef<string | null>(null);
  if (marked === SECTIONS[0] || currentHost()) host.current = currentHost();
  const tabs = SECTIONS.flatMap((section) =>
    section.label
      ? {
          label: section.label,
          href: href([section.word], { host: section === SECTIONS[0] ? host.current : null }),
          isCurrent: section === marked,
        }
      : [],
  );
  return (
    <>
      <header>
        <strong>proclens</strong>
        {hasServer && <Tabs label="Sections" tabs={tabs} />}
        {hasServer && <Jobs />}
      </header>
      <main>
        {View ? <View place={place} /> : <Message kind="error">There is no such page.</Message>}
      </main>
      {hasServer && <Uploads />}
    </>
  );
}

render(<Page />, document.body);
