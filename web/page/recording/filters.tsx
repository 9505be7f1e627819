// Focus, ignore and hide: typed, or set from a frame, and then shown as chips.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { hasServer } from "../api";
import { currentPlace, go, hrefWith, type Place } from "../route";

export const FILTERS = [
  { name: "focus", key: "f", meaning: "Keep only the stacks that have it" },
  { name: "ignore", key: "i", meaning: "Drop the stacks that have it" },
  { name: "hide", key: "h", meaning: "Take it out of every stack, and charge its caller" },
];

export function addFilter(name: string, pattern: string): void {
  go(hrefWith({ [name]: [...new Set([...currentPlace().parameters.getAll(name), pattern])] }));
}

export function FilterField(): JSX.Element {
  const [name, setName] = useState("focus");
  const onKeyDown = (event: JSX.TargetedKeyboardEvent<HTMLInputElement>): void => {
    if (event.key !== "Enter" || !event.currentTarget.value) return;
    addFilter(name, event.currentTarget.value);
    event.currentTarget.value = "";
  };
  return (
    <span class="filter-field">
      <select aria-label="Kind of filter" onChange={(event) => setName(event.currentTarget.value)}>
        {FILTERS.map(({ name, meaning }) => (
          <option key={name} title={meaning}>
            {name}
          </option>
        ))}
      </select>
      <input aria-label="Filter" placeholder="regex, Enter" onKeyDown={onKeyDown} />
    </span>
  );
}

export function Chips({ place }: { place: Place }): JSX.Element {
  const chips = FILTERS.flatMap(({ name }) =>
    place.parameters.getAll(name).map((pattern, index, all) => (
      <a
        key={`${name} ${pattern}`}
        class="filter-chip"
        title={`${hasServer ? "Remove" : "This file was made with"}: ${name} ${pattern}`}
        href={hrefWith({ [name]: all.filter((_, at) => at !== index) })}
      >
        {name} <span class="code">{pattern}</span> {hasServer && "×"}
      </a>
    )),
  );
  return <>{chips}</>;
}
