// The stacked chart of a recording over time, which picks the moments of every view.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Unit } from "../amounts";
import { hasServer, useAnswer } from "../api";
import { Chart, type Series } from "../chart";
import { Answer, Message } from "../parts";
import { type About, answerAddress, type ViewProps, viewHref } from "../recording/about";
import { go, hrefWith, type Parameters, type Place } from "../route";
import { focusOn } from "./links";

interface Moment {
  time: number;
  snapshot: number | null;
}

export interface Moments {
  series_metric: string;
  series_unit: Unit;
  moments: Moment[];
}

interface Sites extends Moments {
  sites: { name: string; place: string; focus: string | null; series: (number | null)[] }[];
}

const NO_MOMENT = { snapshot: null, at: null, base: null, base_snapshot: null, base_at: null };
const FACTORS: Record<string, number> = { ns: 1, us: 1e3, ms: 1e6, s: 1e9, "": 1e9 };

/** The profile and metric that a recording follows between its snapshots, if any. */
function followedBy(about: About): Parameters | undefined {
  return about.profiles
    .flatMap(({ name, metrics }) =>
      metrics.filter((one) => one.has_timeline).map((one) => ({ profile: name, metric: one.name })),
    )
    .at(0);
}

export function hasCourse(about: About): boolean {
  return about.snapshots.length > 1 || followedBy(about) !== undefined;
}

/** The view options of a chart, which stays the same whichever moment is chosen. */
export function courseOptions({ about, options }: ViewProps): Parameters {
  const isSeries = about.snapshots.length > 1 && about.recorder !== "heap";
  return { ...options, ...NO_MOMENT, ...(isSeries ? {} : followedBy(about)) };
}

function choiceOf({ time, snapshot }: Moment, prefix = ""): Parameters {
  if (snapshot) return { [`${prefix}snapshot`]: snapshot };
  const at = time % 1e6 ? `${time / 1e3}us` : `${time / 1e6}ms`;
  return { [`${prefix}at`]: at, profile: null, metric: null };
}

/** The index of the moment that is nearest to the one in the URL, in a list that may be empty. */
function markOf(moments: Moment[], { parameters }: Place, prefix = ""): number[] {
  const [, number, unit = ""] = /^([\d.]+) *(\w*)$/.exec(parameters.get(`${prefix}at`) ?? "") ?? [];
  const snapshot = Number(parameters.get(`${prefix}snapshot`));
  const wanted = snapshot || Number(number) * (FACTORS[unit] ?? Number.NaN);
  const distances = moments.map((moment) => Math.abs((moment.snapshot ?? moment.time) - wanted));
  return Number.isNaN(wanted) ? [] : [distances.indexOf(Math.min(...distances))];
}

interface CourseProps extends ViewProps {
  /** Another view, which a chosen moment opens. */
  opens?: string;
}

export function CourseChart(props: CourseProps & { of: Moments; series: Series[] }): JSX.Element {
  const { moments, series_metric, series_unit } = props.of;
  const times = useMemo(() => moments.map(({ time }) => time), [moments]);
  if (!moments.length)
    return <Message>This profile was not followed over time. Choose another.</Message>;
  const choose = (at: number, base?: number): void => {
    const [shown, before] = [moments[at], moments[base ?? -1]];
    const choice = { ...(shown && choiceOf(shown)), ...(before && choiceOf(before, "base_")) };
    const changes = { ...NO_MOMENT, ...choice };
    go(props.opens ? viewHref(props, props.opens, changes) : hrefWith(changes));
  };
  const [base, shown] = [markOf(moments, props.place, "base_"), markOf(moments, props.place)];
  return (
    <section class="course">
      <h2>
        {series_metric} over time
        {hasServer && (
          <span class="faint">
            Click a moment, or drag to compare two. Keys: arrows, with Shift for two, and Enter.
          </span>
        )}
      </h2>
      <Chart
        label={`${series_metric} over time`}
        {...{ times, series: props.series, unit: series_unit }}
        isStacked
        legend="beside"
        height={192}
        marks={[...base, ...(base.length && !shown.length ? [times.length - 1] : shown)]}
        onPick={hasServer ? choose : undefined}
        onDrag={hasServer ? (first, last) => choose(last, first) : undefined}
      />
    </section>
  );
}

export function SiteChart(props: CourseProps): JSX.Element {
  const asked = useAnswer<Sites>(answerAddress(props.id, "timeline", courseOptions(props)));
  const seriesOf = ({ sites }: Sites): Series[] =>
    sites
      .filter(({ series }) => series.some((value) => value !== 0))
      .map(({ name, place, focus, series }) => ({
        label: name,
        hint: `${name} ${place}`,
        values: series,
        isRest: !focus,
        href: focus ? viewHref(props, "timeline", focusOn(focus)) : undefined,
      }));
  return (
    <Answer of={asked}>
      {(sites) => <CourseChart {...props} of={sites} series={seriesOf(sites)} />}
    </Answer>
  );
}
