// What the views of a recording are given, and how they ask about it.
import type { Unit } from "../amounts";
import { address, hasServer } from "../api";
import { href, type Parameters, type Place, parametersOf } from "../route";

export interface Note {
  kind: "note" | "incomplete" | "estimated";
  text: string;
}

export interface Metric {
  name: string;
  unit: Unit;
  meaning: string;
  has_timeline: boolean;
}

export interface Profile {
  name: string;
  meaning: string;
  of_files: boolean;
  /** Its default. */
  metric: string | null;
  metrics: Metric[];
  notes: Note[];
}

export interface About {
  title: string;
  recorder: string;
  /** Those that the recorded machine has for its mappings. */
  rules: string | null;
  command: string | null;
  machine: string | null;
  status: number | null;
  signal: number | null;
  start_time: number | null;
  duration: number;
  /** These four follow the view options of the place. */
  profile: string;
  metric: string;
  unit: Unit;
  notes: Note[];
  profiles: Profile[];
  snapshots: { number: number; time: number; label: string | null }[];
  processes: { pid: number; name: string | null }[];
}

export interface ViewProps {
  id: string;
  place: Place;
  about: About;
  /** The view options to ask with. */
  options: Parameters;
}

/** The groups of controls, with the view options that each sets. */
export const CONTROLS = {
  profile: ["profile"],
  metric: ["metric"],
  moment: ["snapshot", "at"],
  process: ["process"],
  base: ["base", "base_snapshot", "base_at"],
  rules: ["rules"],
  filters: ["focus", "ignore", "hide"],
  search: [],
};

export type Control = keyof typeof CONTROLS;

export const EVERY_CONTROL = Object.keys(CONTROLS) as Control[];

export const NEEDS_SERVER = "This file has no server behind it. `proclens serve` can do this.";

export function answerAddress(id: string, answer: string, parameters: Parameters = {}): string {
  return address(["recordings", id, answer], parameters);
}

/** The profile and metric of the place, as far as they can be told without asking. */
export function choose(about: About, { parameters }: Place): About {
  const hasMetric = ({ metrics }: Profile): boolean =>
    metrics.some(({ name }) => name === parameters.get("metric"));
  const fitting = about.profiles.filter(hasMetric).map(({ name }) => name);
  const usual = fitting.includes(about.profile) ? about.profile : (fitting[0] ?? about.profile);
  const name = parameters.get("profile") ?? usual;
  const profile = about.profiles.find((profile) => profile.name === name);
  const metric = parameters.get("metric") ?? (name === about.profile ? about : profile)?.metric;
  const unit = profile?.metrics.find(({ name }) => name === metric)?.unit ?? about.unit;
  return { ...about, profile: name, metric: metric ?? "", unit, notes: (profile ?? about).notes };
}

/** A page without a server has its answers by profile and metric, and by nothing else. */
export function optionsOf(place: Place, about: About, controls = EVERY_CONTROL): Parameters {
  const options = hasServer
    ? parametersOf(place)
    : ({ profile: about.profile, metric: about.metric } as Parameters);
  const names: string[] = controls.flatMap((control) => CONTROLS[control]);
  return Object.fromEntries(names.map((name) => [name, options[name]]));
}

/** Another view of the same recording, with the same view options and search. */
export function viewHref(
  { id, place }: Pick<ViewProps, "id" | "place">,
  view: string,
  changes: Parameters = {},
): string {
  const kept = parametersOf(place, [...Object.values(CONTROLS).flat(), "search"]);
  return href(["recording", id, view], { ...kept, ...changes });
}

/** What the figures are, in words. */
export function meaningOf(about: About): string {
  const profile = about.profiles.find(({ name }) => name === about.profile);
  const metric = profile?.metrics.find(({ name }) => name === about.metric);
  return [metric?.meaning || about.metric, profile?.meaning].filter(Boolean).join(" · ");
}
