// The first screen of a recording: figures, and small tables that lead to the other views.
import type { JSX } from "preact";
import { amount, change, percent, type Unit } from "../amounts";
import { hasServer, useAnswer } from "../api";
import { Answer, Message } from "../parts";
import { type About, answerAddress, type ViewProps } from "../recording/about";
import { href, type Parameters } from "../route";
import { Share } from "../table";
import { Indented, Sparkline } from "./cells";
import { hasCourse, SiteChart } from "./course";
import { focusBelow, focusOn } from "./links";

interface Row {
  name: string;
  depth: number;
  is_rest: boolean;
  values: (number | null)[];
  lead?: string;
  place?: string;
  detail?: string;
  series?: (number | null)[];
  pace?: string;
  focus?: string;
  below?: string;
  profile?: string;
  process?: number;
  thread?: number;
}

interface Section {
  title: string;
  remark: string | null;
  is_alarm: boolean;
  view: string | null;
  profile: string | null;
  metric: string | null;
  base_snapshot: number | null;
  whole: number | null;
  columns: { heading: string; unit: Unit; is_change: boolean }[];
  rows: Row[];
}

interface Digest {
  figures: { value: number | null; unit: Unit; meaning: string }[];
  remarks: { label: string; text: string }[];
  sections: Section[];
}

const RECORDERS = ["heap", "snapshot", "pages", "smaps", "files", "go", "waits", "dump", "archive"];

export function hasOverview({ recorder }: About): boolean {
  return RECORDERS.includes(recorder);
}

function narrowing(view: string | null, row: Row): Parameters {
  if (row.thread) return { thread: row.thread };
  if (row.process) return hasServer ? { process: row.process } : {};
  if (row.below) return focusBelow(row.below);
  if (!row.focus) return {};
  return view === "flame" ? focusOn(row.focus) : { search: row.focus };
}

/** The overview is of the whole recording, so its links keep none of the place's options. */
function linkOf(id: string, section: Section, row?: Row): string | undefined {
  const { view, metric } = section;
  if (!view || row?.is_rest) return undefined;
  return href(["recording", id, view], {
    profile: row?.profile ?? section.profile,
    metric,
    base_snapshot: hasServer ? section.base_snapshot : null,
    ...(row && narrowing(view, row)),
  });
}

function Line({ id, section, row }: { id: string; section: Section; row: Row }): JSX.Element {
  const { columns, whole } = section;
  const amounts = columns.map(({ unit, is_change }, at) => {
    const value = row.values[at] ?? null;
    const text = value === null && at ? "–" : (is_change ? change : amount)(unit, value);
    return (
      <td key={at} class={value ? "amount" : "amount faint"}>
        {text}
      </td>
    );
  });
  const [first = null] = row.values;
  const { lead = "", name, place = "", detail = "" } = row;
  return (
    <tr class={row.is_rest ? "faint" : undefined}>
      {amounts}
      {whole && (
        <td class="amount faint">
          <Share part={first} whole={whole}>
            {percent(first, whole)}
          </Share>
        </td>
      )}
      {row.series && (
        <>
          <td class="amount">{row.pace}</td>
          <td class="amount">
            <Sparkline values={row.series} floor={row.series[0] ?? 0} />
          </td>
        </>
      )}
      <td title={`${lead}${name} ${place} ${detail}`}>
        <Indented depth={row.depth}>
          {lead}
          <a href={linkOf(id, section, row)}>{name}</a>
          {place && <span class="faint after">{place}</span>}
          {detail && <span class="after">{detail}</span>}
        </Indented>
      </td>
    </tr>
  );
}

function Part({ id, section }: { id: string; section: Section }): JSX.Element {
  const { title, columns, rows } = section;
  const headings = [
    ...columns.map(({ heading }) => heading),
    ...(section.whole ? ["share"] : []),
    ...(rows[0]?.series ? ["pace", "over time"] : []),
  ];
  return (
    <section class={section.is_alarm ? "digest alarm" : "digest"}>
      <table aria-label={title}>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading} class="amount faint">
                {heading}
              </th>
            ))}
            <th>
              <h2>
                <a href={linkOf(id, section)}>{title}</a>
                <span class="faint">{section.remark}</span>
              </h2>
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row, at) => (
            <Line key={at} {...{ id, section, row }} />
          ))}
        </tbody>
      </table>
    </section>
  );
}

function Digested(props: ViewProps & { digest: Digest }): JSX.Element {
  const { figures, remarks, sections } = props.digest;
  const parts = sections.map((section, at) => <Part key={at} id={props.id} section={section} />);
  const leading = sections[0]?.base_snapshot ? 1 : 0;
  const said = (isVerdict: boolean): JSX.Element[] =>
    remarks
      .filter(({ label }) => (label === "Verdict") === isVerdict)
      .map(({ label, text }) => (
        <Message key={label}>
          <strong>{label}:</strong> {text}
        </Message>
      ));
  const { profile, metric } = props.about;
  const plain = {
    place: { ...props.place, parameters: new URLSearchParams() },
    options: hasServer ? {} : { profile, metric },
  };
  return (
    <div class="overview">
      <dl class="figures">
        {figures.map(({ value, unit, meaning }) => (
          <div key={meaning}>
            <dt class="faint">{meaning}</dt>
            <dd>{amount(unit, value)}</dd>
          </div>
        ))}
      </dl>
      {parts.slice(0, leading)}
      {said(true)}
      {hasCourse(props.about) && <SiteChart {...props} {...plain} opens="timeline" />}
      {parts.slice(leading)}
      {said(false)}
    </div>
  );
}

export function Overview(props: ViewProps): JSX.Element {
  const asked = useAnswer<Digest>(answerAddress(props.id, "overview"));
  return <Answer of={asked}>{(digest) => <Digested {...props} digest={digest} />}</Answer>;
}
