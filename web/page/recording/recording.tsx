// The frame around the views of one recording.
import "./recording.css";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { address, hasServer, useAnswer } from "../api";
import { Answer, Message, Tabs } from "../parts";
import { type Parameters, type Place, parametersOf, queryOf } from "../route";
import { type About, choose, EVERY_CONTROL, optionsOf, viewHref } from "./about";
import { Controls } from "./controls";
import { Heading, Notes } from "./heading";
import { VIEWS } from "./views";

function withDefaults(place: Place, defaults: Parameters = {}): Place {
  const query = queryOf({ ...defaults, ...parametersOf(place) });
  return { ...place, parameters: new URLSearchParams(query) };
}

function Opened({ id, url, plain }: { id: string; url: Place; plain: About }): JSX.Element {
  const views = VIEWS.filter(({ applies }) => applies?.(plain) ?? true);
  const view = url.path[2] ? views.find(({ word }) => word === url.path[2]) : views[0];
  const place = withDefaults(url, view?.defaults?.(plain, url));
  const controls = view?.controls ?? EVERY_CONTROL;
  // These options change the default metric or profile, or the notes.
  const isSubtle = ["at", "process", "base", "rules"].some((name) => place.parameters.has(name));
  const choice = optionsOf(
    place,
    plain,
    controls.filter((control) => control !== "filters"),
  );
  const exact = useAnswer<About>(
    hasServer && isSubtle ? address(["recordings", id], choice) : null,
  );
  const isExact = isSubtle && !exact.isStale && !exact.failure;
  const about = (isExact && exact.value) || choose(plain, place);
  const props = { id, place, about, options: optionsOf(place, about, controls) };
  useEffect(() => {
    const before = document.title;
    document.title = `${plain.title} – proclens`;
    return () => {
      document.title = before;
    };
  }, [plain.title]);
  const tabs = views.map(({ word, label }) => ({
    label,
    href: viewHref({ id, place: url }, word),
    isCurrent: word === view?.word,
  }));
  return (
    <>
      <Heading about={about} />
      <Tabs label="Views" tabs={tabs} />
      <Controls {...props} controls={controls} />
      <Notes notes={about.notes} />
      {view ? (
        <view.View {...props} />
      ) : (
        <Message kind="error">This recording has no such view.</Message>
      )}
    </>
  );
}

function Asking({ id, place }: { id: string; place: Place }): JSX.Element {
  const asked = useAnswer<About>(address(["recordings", id]));
  return <Answer of={asked}>{(about) => <Opened id={id} url={place} plain={about} />}</Answer>;
}

export function Recording({ place }: { place: Place }): JSX.Element {
  const id = place.path[1] ?? "";
  return <Asking key={id} id={id} place={place} />;
}
