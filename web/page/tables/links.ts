// The ways from a row of a table to the stacks behind it.
import { hasServer } from "../api";
import { escapePattern } from "../recording/frames";
import type { Parameters } from "../route";

/** A page without a server cannot filter, so there the name is only highlighted. */
export function focusOn(name: string): Parameters {
  return hasServer ? { focus: `^${escapePattern(name)}$` } : { search: name };
}

/** The same for a path, with all that is below it. */
export function focusBelow(path: string): Parameters {
  return hasServer ? { focus: `^${escapePattern(path)}(/|$)` } : { search: path.split("/").at(-1) };
}

/** The text of the search box, as rows are compared with it. */
export function searchOf({ parameters }: { parameters: URLSearchParams }): string {
  return (parameters.get("search") ?? "").trim().toLowerCase();
}
