// What uPlot is told for a chart: its data, axes and colours.
import type uPlot from "uplot";
import { amount, type Unit } from "./amounts";

/** A percentage is given as 0 to 100. */
type ChartUnit = Unit | "percent";

export interface Series {
  label: string;
  /** One for each of the chart's times. */
  values: (number | null)[];
  /** Grey, for what is idle or left over. */
  isRest?: boolean;
  hint?: string;
  href?: string;
}

export interface Drawing {
  /** Rising nanoseconds. They may be negative, for the time before now. */
  times: number[];
  series: Series[];
  unit: ChartUnit;
  isStacked?: boolean;
  /** A fixed top of the axis. */
  top?: number;
  /** Leaves the axes out, for a very small chart. */
  isBare?: boolean;
}

/** Each stands out from both backgrounds, and from its neighbours. */
const PALETTE = "4c8ee0 f0923b 45ad7b df5f67 9b7fd8 d4b53c 3fb5c4 db7fb8 a5794f 8fb548".split(" ");
const REST = "#9099a6";

export function colourOf(series: { isRest?: boolean }, index: number): string {
  return series.isRest ? REST : `#${PALETTE[index % PALETTE.length]}`;
}

export function valueText(unit: ChartUnit, value: number | null): string {
  if (value === null) return "–";
  return unit === "percent" ? `${value.toFixed(0)}%` : amount(unit, value);
}

export function dataOf({ times, series, isStacked }: Drawing): uPlot.AlignedData {
  let below: (number | null)[] = [];
  const stack = ({ values }: Series): (number | null)[] => {
    below = values.map((value, at) => (value === null ? null : value + (below[at] ?? 0)));
    return below;
  };
  return [times, ...series.map(isStacked ? stack : ({ values }) => values)];
}

function axisOf(unit: ChartUnit, element: HTMLElement): uPlot.Axis {
  const { color, borderColor, fontFamily } = getComputedStyle(element);
  const steps = Array.from({ length: 60 }, (_, power) => 2 ** power);
  const decimalSteps = steps.map((_, at) => ([1, 2, 5][at % 3] ?? 1) * 10 ** Math.floor(at / 3));
  return {
    stroke: color,
    font: `11px ${fontFamily}`,
    grid: { stroke: borderColor, width: 1 },
    ticks: { show: false },
    incrs: unit === "bytes" ? steps : decimalSteps,
    values: (_, ticks) =>
      ticks.map((tick) => (tick ? valueText(unit, tick).replace(/\.0+ |(\.\d)0 /, "$1 ") : "0")),
  };
}

/** The element's text and border colours are those of the axes and the grid. */
export function optionsOf(drawing: Drawing, element: HTMLElement, height: number): uPlot.Options {
  const { series, isStacked, isBare, top } = drawing;
  const lines = series.map((one, index): uPlot.Series => {
    const stroke = colourOf(one, index);
    const opacity = isStacked ? (one.isRest ? "55" : "b8") : series.length === 1 ? "26" : "00";
    return { stroke, fill: stroke + opacity, width: isStacked ? 1 : 1.5, points: { show: false } };
  });
  return {
    width: element.clientWidth,
    height,
    padding: isBare ? [1, 0, 0, 0] : [8, 18, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false },
      y: { range: (_, least, most) => [Math.min(0, least), top ?? Math.max(1, most * 1.05)] },
    },
    axes: [
      { ...axisOf("nanoseconds", element), show: !isBare, size: 22, space: 80, gap: 4 },
      { ...axisOf(drawing.unit, element), show: !isBare, size: 62, space: 24 },
    ],
    series: [{}, ...lines],
    bands: isStacked ? series.slice(1).map((_, at) => ({ series: [at + 2, at + 1] })) : [],
  };
}
