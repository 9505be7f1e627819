// The controls that set the view options. A control with nothing to choose from is left out.
import type { JSX } from "preact";
import { amount } from "../amounts";
import { address, hasServer, useAnswer } from "../api";
import { Choice, type Option, Search } from "../parts";
import { hrefWith } from "../route";
import { type About, type Control, NEEDS_SERVER, type ViewProps } from "./about";
import { Chips, FilterField } from "./filters";

type Options = Option[];

const NO_BASE = { base: null, base_snapshot: null, base_at: null };

function ProfileChoice({ about }: ViewProps): JSX.Element | null {
  if (about.profiles.length < 2) return null;
  return (
    <Choice
      label="Profile"
      value={about.profile}
      options={about.profiles.map(({ name, meaning }) => [name, name, meaning])}
      href={(profile) =>
        hrefWith({
          profile,
          metric: null,
          rules: null,
          zoom: null,
          function: null,
          at: null,
          base_at: null,
        })
      }
    />
  );
}

function MetricChoice({ about }: ViewProps): JSX.Element {
  const metrics = about.profiles.find(({ name }) => name === about.profile)?.metrics ?? [];
  const hasTimeline = (name: string): boolean =>
    metrics.some((metric) => metric.name === name && metric.has_timeline);
  return (
    <Choice
      label="Metric"
      value={about.metric}
      options={metrics.map(({ name, meaning }) => [name, name, meaning])}
      href={(metric) =>
        hrefWith(hasTimeline(metric) ? { metric } : { metric, at: null, base_at: null })
      }
    />
  );
}

/** A moment as it was typed, unless it is a bare count of nanoseconds. */
function momentLabel(text: string): string {
  return `at ${/^\d+ns$/.test(text) ? amount("nanoseconds", Number.parseInt(text, 10)) : text}`;
}

function snapshotOptions(about: About, prefix = ""): Options {
  if (about.snapshots.length < 2) return [];
  return about.snapshots.map(({ number, time, label }) => [
    `${prefix}${number}`,
    `snapshot ${number}`,
    label ?? `at ${amount("nanoseconds", time)}`,
  ]);
}

function MomentChoice({ about, place }: ViewProps): JSX.Element | null {
  const at = place.parameters.get("at");
  const options: Options = [["", "the end"], ...snapshotOptions(about)];
  if (at) options.push(["at", momentLabel(at)]);
  if (options.length < 2) return null;
  return (
    <Choice
      label="Moment"
      value={at ? "at" : (place.parameters.get("snapshot") ?? "")}
      options={options}
      href={(snapshot) => hrefWith(snapshot === "at" ? {} : { snapshot, at: null })}
    />
  );
}

function ProcessChoice({ about, place }: ViewProps): JSX.Element | null {
  const value = place.parameters.get("process") ?? "";
  if (about.processes.length < 2 && !value) return null;
  const options: Options = about.processes.map(({ pid, name }) => [`${pid}`, `${name} (${pid})`]);
  return (
    <Choice
      label="Process"
      value={value}
      options={including(value, [["", `all ${options.length}`], ...options])}
      href={(process) => hrefWith({ process })}
    />
  );
}

/** The URL may name what no list has. */
function including(value: string, options: Options, label = value): Options {
  return options.some(([known]) => known === value) ? options : [...options, [value, label]];
}

function BaseChoice({ id, about, place }: ViewProps): JSX.Element {
  const listed = useAnswer<{ id: string; name: string; recorder: string | null }[]>(
    hasServer ? address(["recordings"]) : null,
  );
  const others: Options = (listed.value ?? [])
    .filter((other) => other.id !== id && (other.recorder ?? about.recorder) === about.recorder)
    .map((other) => [`base=${other.id}`, other.name]);
  const name = Object.keys(NO_BASE).find((name) => place.parameters.has(name));
  const chosen = place.parameters.get(name ?? "") ?? "";
  const value = name ? `${name}=${chosen}` : "";
  const options: Options = [
    ["", "nothing"],
    ...snapshotOptions(about, "base_snapshot="),
    ...others,
  ];
  return (
    <Choice
      label="Compare with"
      value={value}
      options={including(value, options, name === "base_at" ? momentLabel(chosen) : chosen)}
      href={(pair) => hrefWith({ ...NO_BASE, ...Object.fromEntries(new URLSearchParams(pair)) })}
    />
  );
}

function RulesChoice({ about, place }: ViewProps): JSX.Element | null {
  const listed = useAnswer<{ name: string; for_mappings: boolean; for_stacks: boolean }[]>(
    hasServer ? address(["rules"]) : null,
  );
  const value = place.parameters.get("rules") ?? "";
  if (about.recorder === "files") return null;
  const options: Options = (listed.value ?? [])
    .filter((rules) =>
      ["maps", "pages"].includes(about.profile) ? rules.for_mappings : rules.for_stacks,
    )
    .map(({ name }) => [name, name]);
  return (
    <Choice
      label="Rules"
      value={value}
      options={including(value, [["", "none"], ...options])}
      href={(rules) => hrefWith({ rules, profile: about.profile, zoom: null, function: null })}
    />
  );
}

export function Controls(props: ViewProps & { controls: Control[] }): JSX.Element | null {
  const has = (control: Control): boolean => props.controls.includes(control);
  if (!props.controls.length) return null;
  return (
    <div class="bar recording-controls">
      {has("profile") && <ProfileChoice {...props} />}
      {has("metric") && <MetricChoice {...props} />}
      <fieldset disabled={!hasServer} title={hasServer ? undefined : NEEDS_SERVER}>
        {has("moment") && <MomentChoice {...props} />}
        {has("process") && <ProcessChoice {...props} />}
        {has("base") && <BaseChoice {...props} />}
        {has("rules") && <RulesChoice {...props} />}
        {has("filters") && <FilterField />}
      </fieldset>
      {has("search") && <Search place={props.place} hint="Search" />}
      {has("filters") && <Chips place={props.place} />}
    </div>
  );
}
