// One view of a recording inside another page, such as a process's. Its state is in that one's URL.
import type { JSX } from "preact";
import { address, useAnswer } from "../api";
import { Answer } from "../parts";
import type { Place } from "../route";
import { type About, type Control, choose, optionsOf, type ViewProps } from "./about";
import { Controls } from "./controls";
import { Notes } from "./heading";

const CONTROLS: Control[] = ["metric", "filters", "search"];

/** `View` is Flame, Tree or Top. */
export function Embedded(props: {
  id: string;
  place: Place;
  View: (props: ViewProps) => JSX.Element;
}): JSX.Element {
  const { id, place, View } = props;
  const show = (plain: About): JSX.Element => {
    const about = choose(plain, place);
    const given = { id, place, about, options: optionsOf(place, about, CONTROLS) };
    return (
      <>
        <Controls {...given} controls={CONTROLS} />
        <Notes notes={about.notes} />
        <View {...given} />
      </>
    );
  };
  return <Answer of={useAnswer<About>(address(["recordings", id]))}>{show}</Answer>;
}
