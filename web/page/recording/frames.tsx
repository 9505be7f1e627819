// A frame as every view shows it, and what can be done with one.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { amount, change, percent, type Unit } from "../amounts";
import { hasServer } from "../api";
import { Message } from "../parts";
import { go, hrefWith } from "../route";
import { NEEDS_SERVER } from "./about";
import { addFilter, FILTERS } from "./filters";

export interface Frame {
  name: string;
  /** Of a long name. */
  short?: string;
  kind: string;
  file: string;
  line: number;
  module: string;
}

/** What every answer about a view starts with. */
export interface Whole {
  metric: string;
  unit: Unit;
  total: number | null;
  compared: boolean;
}

export function amountIn(whole: Whole, value: number | null): string {
  return (whole.compared ? change : amount)(whole.unit, value);
}

/** A difference has no shares, since its parts cancel. */
export function shareIn(whole: Whole, value: number | null): string {
  return whole.compared ? "" : percent(value, whole.total);
}

export function figures(whole: Whole, value: number | null): string {
  const share = shareIn(whole, value);
  return amountIn(whole, value) + (share && ` (${share})`);
}

export function placeOf({ file, line, module }: Frame): string {
  return file ? `${file.split("/").at(-1)}${line ? `:${line}` : ""}` : module;
}

export function Nothing({ whole }: { whole: Whole }): JSX.Element {
  const text =
    whole.total === null
      ? `The metric ${whole.metric} was not measured here. Choose another.`
      : whole.compared
        ? "The two do not differ."
        : `Nothing has any ${whole.metric} here. Choose another metric or profile, or remove a filter.`;
  return <Message>{text}</Message>;
}

type Named = Pick<Frame, "name" | "kind">;

export function inspect(frame: Named): void {
  go(hrefWith({ function: frame.name }));
}

export function escapePattern(name: string): string {
  return name.replace(/\\x[0-9a-f]{2}|([\\^$.*+?()[\]{}|])/g, (text, special) =>
    special ? `\\${text}` : text,
  );
}

/** Focus and ignore match a whole path, of which a file's frame is only the end. */
function patternOf({ name, kind }: Named, filter: string): string {
  const escaped = escapePattern(name);
  const isPath = (kind === "file" || kind === "directory") && filter !== "hide";
  return isPath ? `(^|/)${escaped}(/|$)` : `^${escaped}$`;
}

/** Returns whether the key is one of those that act on a frame. */
export function actOnKey(key: string, frame: Named): boolean {
  const filter = hasServer ? FILTERS.find((filter) => filter.key === key) : undefined;
  if (filter) addFilter(filter.name, patternOf(frame, filter.name));
  else if (key === "s") inspect(frame);
  return Boolean(filter) || key === "s";
}

export function FilterButtons({ frame }: { frame: Named }): JSX.Element {
  const buttons = FILTERS.map(({ name, key, meaning }) => (
    <button
      key={name}
      type="button"
      disabled={!hasServer}
      title={hasServer ? meaning : NEEDS_SERVER}
      onClick={() => actOnKey(key, frame)}
    >
      {name} <kbd>{key}</kbd>
    </button>
  ));
  return <>{buttons}</>;
}

export function Actions({ frame }: { frame: Named }): JSX.Element {
  return (
    <>
      <button type="button" onClick={() => inspect(frame)}>
        callers and source <kbd>s</kbd>
      </button>
      <FilterButtons frame={frame} />
    </>
  );
}

export interface MenuPlace {
  frame: Named;
  x: number;
  y: number;
}

export function FrameMenu({ at, close }: { at: MenuPlace; close: () => void }): JSX.Element {
  const menu = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const before = document.activeElement;
    menu.current?.focus();
    return () => (before as HTMLElement | null)?.focus({ preventScroll: true });
  }, []);
  return (
    <div
      ref={menu}
      class="frame-menu"
      role="menu"
      tabIndex={-1}
      style={{ left: Math.min(at.x, innerWidth - 230), top: Math.min(at.y, innerHeight - 160) }}
      onClick={close}
      onKeyDown={({ key }) => (key === "Escape" || actOnKey(key, at.frame)) && close()}
      onFocusOut={(event) => menu.current?.contains(event.relatedTarget as Node) || close()}
    >
      <strong class="code">{at.frame.name}</strong>
      <Actions frame={at.frame} />
    </div>
  );
}

/** Whether frames call each other, as code does. Others lie in each other, as symbols in files. */
export function areCalls(frames: Pick<Frame, "kind">[]): boolean {
  return frames.some(({ kind }) => kind === "function" || kind === "address");
}
