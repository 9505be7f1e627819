// The panel beside a view, about the function that the parameter `function` names.
import "./function.css";
import type { ComponentChildren, JSX } from "preact";
import { hasServer, useAnswer } from "../api";
import { Answer, Message } from "../parts";
import { hrefWith } from "../route";
import { answerAddress, type ViewProps } from "./about";
import {
  amountIn,
  areCalls,
  FilterButtons,
  type Frame,
  figures,
  shareIn,
  type Whole,
} from "./frames";

const FIRST_NEIGHBOURS = 6;

type Neighbour = Frame & { total: number | null };

interface Calls extends Whole {
  function: (Neighbour & { self: number | null }) | null;
  callers: Neighbour[];
  caller_count: number;
  callees: Neighbour[];
  callee_count: number;
}

interface SourceFile {
  file: string;
  why_no_text: string | null;
  is_newer: boolean;
  lines: { line: number; self: number | null; total: number | null; text: string | null }[];
}

function Neighbours(props: {
  label: string;
  whole: Whole;
  list: Neighbour[];
  count: number;
}): JSX.Element {
  const { label, whole, list, count } = props;
  const links = list.map(({ name, short, total }) => (
    <a key={name} class="neighbour" href={hrefWith({ function: name })} title={name}>
      <span>{amountIn(whole, total)}</span>
      <span class="faint">{shareIn(whole, total)}</span>
      <span class="code">{short ?? name}</span>
    </a>
  ));
  return (
    <section aria-label={label}>
      <h2>{label}</h2>
      {count ? links.slice(0, FIRST_NEIGHBOURS) : <span class="faint">None.</span>}
      {count > FIRST_NEIGHBOURS && (
        <details>
          <summary class="faint">{count - FIRST_NEIGHBOURS} more</summary>
          {links.slice(FIRST_NEIGHBOURS)}
          {count > list.length && <span class="faint">and {count - list.length} smaller</span>}
        </details>
      )}
    </section>
  );
}

function Listing({ whole, source }: { whole: Whole; source: SourceFile }): JSX.Element {
  const { file, why_no_text, is_newer, lines } = source;
  return (
    <>
      <div class="faint code">{file}</div>
      {why_no_text && <div class="faint">Its text is not shown: {why_no_text}.</div>}
      {is_newer && <Message kind="warning">The file has changed since the recording.</Message>}
      <div class="listing code">
        {lines.map(({ line, total, text }, index) => (
          <div
            key={line}
            class={`${total ? "costly" : ""} ${index && lines[index - 1]?.line !== line - 1 ? "gap" : ""}`}
          >
            <span>{total !== 0 && amountIn(whole, total)}</span>
            <span class="faint">{line}</span>
            <span>{text}</span>
          </div>
        ))}
      </div>
    </>
  );
}

function Source({ target, whole }: { target: string; whole: Whole }): JSX.Element {
  const asked = useAnswer<{ files: SourceFile[] }>(target);
  return (
    <section aria-label="Source">
      <h2>Source</h2>
      <Answer of={asked}>
        {({ files }) =>
          files.length ? (
            files.map((source) => <Listing key={source.file} whole={whole} source={source} />)
          ) : (
            <span class="faint">It has no lines. They come from debug information (-g).</span>
          )
        }
      </Answer>
    </section>
  );
}

function Relatives({ calls, frame }: { calls: Calls; frame: Frame }): JSX.Element {
  const isCode = areCalls([frame, ...calls.callers, ...calls.callees]);
  const [above, below] = isCode ? ["Callers", "Callees"] : ["Part of", "Parts"];
  return (
    <>
      <Neighbours label={above} whole={calls} list={calls.callers} count={calls.caller_count} />
      <Neighbours label={below} whole={calls} list={calls.callees} count={calls.callee_count} />
    </>
  );
}

function Panel({ id, options, name }: ViewProps & { name: string }): JSX.Element {
  const parameters = { ...options, function: name };
  const asked = useAnswer<Calls>(answerAddress(id, "function", parameters));
  const show = (calls: Calls): JSX.Element =>
    calls.function ? (
      <>
        <div>
          <strong>{figures(calls, calls.function.total)}</strong> in total,{" "}
          {figures(calls, calls.function.self)} itself{" "}
          <span class="faint">{calls.function.module && `· ${calls.function.module}`}</span>
        </div>
        <div class="frame-actions">
          <FilterButtons frame={calls.function} />
        </div>
        <Relatives calls={calls} frame={calls.function} />
        {hasServer && calls.function.file && (
          <Source target={answerAddress(id, "source", parameters)} whole={calls} />
        )}
      </>
    ) : (
      <Message>It is in none of the stacks that are shown now.</Message>
    );
  return (
    <aside class="function" aria-label="Function">
      <div class="function-name">
        <strong class="code">{name}</strong>
        <a href={hrefWith({ function: null })} aria-label="Close" title="Close">
          ×
        </a>
      </div>
      <Answer of={asked}>{show}</Answer>
    </aside>
  );
}

export function Inspecting(props: ViewProps & { children: ComponentChildren }): JSX.Element {
  const name = props.place.parameters.get("function");
  return (
    <div class="inspecting">
      <div class="fill">{props.children}</div>
      {name && <Panel {...props} name={name} />}
    </div>
  );
}
