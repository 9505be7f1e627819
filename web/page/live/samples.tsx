// Follows the samples of a machine or a process, and draws them.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Asked, useAnswer } from "../api";
import { Chart, type ChartProps } from "../chart";
import type { Parameters } from "../route";

const KEPT_SAMPLES = 120;
const FRESH_SAMPLES = 3;
/** These are in milliseconds, as the samples' times are. */
const PAUSE = 5000;
const SHORTEST_SPAN = 30_000;
const LONGEST_SPAN = 300_000;

export interface Sample {
  time: number;
}

/** After the first answer it asks only for the last few, and adds them to those that it has. */
export function useSamples<One extends Sample, Rest = unknown>(
  addressOf: (parameters: Parameters) => string,
): Asked<{ samples: One[] } & Rest> & { samples: One[] } {
  const [samples, setSamples] = useState<One[]>([]);
  const target = addressOf({ last: samples.length ? FRESH_SAMPLES : null });
  const asked = useAnswer<{ samples: One[] } & Rest>(target, 1000);
  useEffect(() => {
    const fresh = asked.value?.samples ?? [];
    const [from, to] = [fresh[0]?.time ?? Infinity, fresh.at(-1)?.time ?? 0];
    setSamples((old) =>
      [...old.filter(({ time }) => time < from), ...fresh]
        .filter(({ time }) => time > to - LONGEST_SPAN)
        .slice(-KEPT_SAMPLES),
    );
  }, [asked.value]);
  return { ...asked, samples };
}

/** Moments without a sample break the lines at each pause, and keep a young chart from stretching. */
function moments<One extends Sample>(samples: One[]): { time: number; sample?: One }[] {
  const now = samples.at(-1)?.time ?? 0;
  const start = Math.min(now - SHORTEST_SPAN, (samples[0]?.time ?? now) - 1);
  const all = samples.flatMap((sample, index) => {
    const isAfterPause = sample.time - (samples[index - 1] ?? sample).time > PAUSE;
    return [...(isAfterPause ? [{ time: sample.time - 1 }] : []), { time: sample.time, sample }];
  });
  return [{ time: start }, ...all].map((one) => ({ ...one, time: (one.time - now) * 1e6 }));
}

export interface Line<One> {
  label: string;
  value: (sample: One) => number | null;
  isRest?: boolean;
  hint?: string;
}

export function Panel(props: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section>
      <h2>{props.title}</h2>
      {props.children}
    </section>
  );
}

export function Moving<One extends Sample>(
  props: Omit<ChartProps, "times" | "series"> & { samples: One[]; lines: Line<One>[] },
): JSX.Element {
  const { samples, lines, ...chart } = props;
  const drawing = useMemo(() => {
    const all = moments(samples);
    const series = lines.map((line) => ({
      ...line,
      values: all.map(({ sample }) => (sample ? line.value(sample) : null)),
    }));
    return { times: all.map(({ time }) => time), series };
  }, [samples]);
  return (
    <Panel title={chart.label}>
      <Chart height={110} {...chart} {...drawing} />
    </Panel>
  );
}

/** Areas without axes, each in front of the one before. Their values run from 0 to 1. */
export function Spark(props: { label: string; areas: number[][]; slots: number }): JSX.Element {
  const outline = (values: number[]): string => {
    const first = props.slots - values.length;
    const points = values.map((value, index) => `${first + index},${(1 - value).toFixed(2)}`);
    return `${first},1 ${points.join(" ")} ${props.slots - 1},1`;
  };
  return (
    <svg class="spark" viewBox={`0 0 ${props.slots - 1} 1`} preserveAspectRatio="none" role="img">
      <title>{props.label}</title>
      {props.areas.map((values, index) => (
        <polygon key={index} points={outline(values)} />
      ))}
    </svg>
  );
}
