// The small pieces that every view uses.
import type { ComponentChildren, JSX } from "preact";
import type { Asked } from "./api";
import { go, hrefWith, type Place } from "./route";

export function Message(props: {
  kind?: "error" | "warning";
  children: ComponentChildren;
}): JSX.Element {
  return (
    <p class={`message ${props.kind ?? ""}`} role={props.kind === "error" ? "alert" : "status"}>
      {props.children}
    </p>
  );
}

/** Shows an answer, or why there is none. The old one stays, dimmed, until the new one is there. */
export function Answer<T>(props: {
  of: Asked<T>;
  children: (value: T) => ComponentChildren;
}): JSX.Element {
  const { value, failure, isStale } = props.of;
  if (failure) return <Message kind="error">{failure.message}</Message>;
  if (value === undefined) return <p class="message waiting">Loading…</p>;
  return (
    <div class="answer" aria-busy={isStale}>
      {props.children(value)}
    </div>
  );
}

export interface Tab {
  label: string;
  href: string;
  isCurrent: boolean;
}

export function Tabs(props: { label: string; tabs: Tab[] }): JSX.Element {
  return (
    <nav class="tabs" aria-label={props.label}>
      {props.tabs.map((tab) => (
        <a key={tab.label} href={tab.href} aria-current={tab.isCurrent ? "page" : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}

/** It keeps its text in the parameter `search`. The key `/` goes to it. */
export function Search(props: { place: Place; hint: string }): JSX.Element {
  const text = props.place.parameters.get("search") ?? "";
  // Back takes a whole search away, and not one letter of it.
  return (
    <input
      type="search"
      aria-label={props.hint}
      placeholder={`${props.hint}  ( / )`}
      value={text}
      onInput={(event) => go(hrefWith({ search: event.currentTarget.value }), text !== "")}
    />
  );
}

/** A value, its label, and what the open list says after that. */
export type Option = [value: string, label: string, meaning?: string];

/** A choice that is kept in a parameter. Closed, it is as wide as the chosen label. */
export function Choice(props: {
  label: string;
  value: string;
  options: Option[];
  href: (value: string) => string;
}): JSX.Element {
  const [, chosen, meaning] = props.options.find(([value]) => value === props.value) ?? [];
  return (
    <label class="field">
      {props.label}
      <span class="choice" data-chosen={chosen} title={meaning || chosen}>
        <select value={props.value} onChange={(event) => go(props.href(event.currentTarget.value))}>
          {props.options.map(([value, label, meaning]) => (
            <option key={value} value={value}>
              {meaning ? `${label}: ${meaning}` : label}
            </option>
          ))}
        </select>
      </span>
    </label>
  );
}
