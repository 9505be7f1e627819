// The views of a recording, in the order of their tabs. The first that applies is the default.
import type { JSX } from "preact";
import type { Parameters, Place } from "../route";
import { LEADING_VIEWS, TABLE_VIEWS } from "../tables/views";
import type { About, Control, ViewProps } from "./about";
import { Flame } from "./flame";
import { CallGraph } from "./graph";
import { Top } from "./top";
import { Tree } from "./tree";

export interface View {
  /** In the URL. */
  word: string;
  label: string;
  View: (props: ViewProps) => JSX.Element;
  /** By default it applies to every recording. */
  applies?: (about: About) => boolean;
  /** The controls that it shows, and whose options it gets; by default all. */
  controls?: Control[];
  /** Options that hold in this view alone, unless the URL has them. */
  defaults?: (about: About, place: Place) => Parameters;
}

export const VIEWS: View[] = [
  ...LEADING_VIEWS,
  { word: "flame", label: "Flame graph", View: Flame },
  { word: "top", label: "Top", View: Top },
  { word: "tree", label: "Tree", View: Tree },
  { word: "graph", label: "Call graph", View: CallGraph },
  ...TABLE_VIEWS,
];
