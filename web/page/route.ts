// Every view is a place: a path and parameters after the `#`. So its URL restores it, Back works,
// and a page without a server has URLs too.
import { useEffect, useState } from "preact/hooks";
import { embedded } from "./embedded";

export type Parameters = Record<string, string | number | string[] | null | undefined>;

export interface Place {
  path: string[];
  parameters: URLSearchParams;
}

/** A query with sorted names and no empty values, with its `?`; or "". */
export function queryOf(parameters: Parameters): string {
  const query = new URLSearchParams();
  for (const name of Object.keys(parameters).sort())
    for (const value of [parameters[name] ?? []].flat())
      if (value !== "") query.append(name, String(value));
  const text = query.toString();
  return text && `?${text}`;
}

export function href(path: (string | number)[], parameters: Parameters = {}): string {
  return `#/${path.map(encodeURIComponent).join("/")}${queryOf(parameters)}`;
}

function decode(word: string): string {
  return new URLSearchParams(`w=${word}`).get("w") ?? "";
}

export function currentPlace(): Place {
  const [, path = "", query = ""] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const words = path.split("/").filter(Boolean).map(decode);
  const parameters = new URLSearchParams(query);
  if (!embedded) return { path: words, parameters };
  for (const [name] of embedded.fixed) parameters.delete(name);
  for (const [name, value] of embedded.fixed) parameters.append(name, value);
  return { path: ["recording", "file", ...words.slice(2)], parameters };
}

/** The place's parameters, or only those of these names. */
export function parametersOf(place: Place, names = [...place.parameters.keys()]): Parameters {
  return Object.fromEntries(names.map((name) => [name, place.parameters.getAll(name)]));
}

/** The current place with some parameters changed. `null` removes one. */
export function hrefWith(changes: Parameters): string {
  const place = currentPlace();
  return href(place.path, { ...parametersOf(place), ...changes });
}

/** With `replace`, Back skips the place that is left, as it should after each typed letter. */
export function go(target: string, replace = false): void {
  if (target === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const update = (): void => setPlace(currentPlace());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return place;
}
