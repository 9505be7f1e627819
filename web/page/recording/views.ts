// The views of a recording, in the order of their tabs. The first that applies is the default.
import type { JSX } from "preact";
import type { About, Control, ViewProps } from "./about";

export interface View {
  /** In the URL. */
  word: string;
  label: string;
  View: (props: ViewProps) => JSX.Element;
  /** By default it applies to every recording. */
  applies?: (about: About) => boolean;
  /** The controls that it shows, and whose options it gets; by default all. */
  controls?: Control[];
}

export const VIEWS: View[] = [];
