// A process's pages by file, section and symbol: a passing recording, in the views of any other.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Asked, address, type Failure, send, useAnswer } from "../api";
import { Answer, Choice } from "../parts";
import { type About, type Control, optionsOf } from "../recording/about";
import { Controls } from "../recording/controls";
import { Notes } from "../recording/heading";
import { VIEWS } from "../recording/views";
import { hrefWith } from "../route";
import { processAddress, type TabProps } from "./subject";

const CONTROLS: Control[] = ["metric", "filters", "search"];
const WORDS = ["tree", "flame"];

function usePassing(target: string): Asked<About> & { id: string } {
  const [made, setMade] = useState<{ recording?: string; failure?: Failure }>({});
  useEffect(() => {
    send<typeof made>("POST", target).then(setMade, (failure: Failure) => setMade({ failure }));
  }, [target]);
  const id = made.recording ?? "";
  const asked = useAnswer<About>(id ? address(["recordings", id]) : null);
  return { ...asked, id, failure: made.failure ?? asked.failure };
}

export function Pages({ process, place }: TabProps): JSX.Element {
  const asked = usePassing(processAddress(process, ["pages"]));
  const views = WORDS.flatMap((wanted) => VIEWS.filter(({ word }) => word === wanted));
  const view = views.find(({ word }) => word === place.parameters.get("as")) ?? views[0];
  // Unlike pss, rss is known to every user at every level.
  const metric = place.parameters.get("metric") ?? "rss";
  const show = (plain: About): JSX.Element => {
    const about = { ...plain, metric };
    const options = { ...optionsOf(place, about, CONTROLS), metric };
    const props = { id: asked.id, place, about, options };
    return (
      <>
        <div class="bar">
          <Choice
            label="Show as"
            value={view?.word ?? ""}
            options={views.map(({ word, label }) => [word, label])}
            href={(as) => hrefWith({ as })}
          />
          <Controls {...props} controls={CONTROLS} />
        </div>
        <Notes notes={about.notes} />
        {view && <view.View {...props} />}
      </>
    );
  };
  return <Answer of={asked}>{show}</Answer>;
}
