// Numbers as people read them, in the same form as in the terminal.

/** As the API names them. */
export type Unit = "bytes" | "nanoseconds" | "count";

const SCALES: Record<Exclude<Unit, "count">, [number, string][]> = {
  bytes: ["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, power) => [1024 ** power, name]),
  nanoseconds: ["ns", "µs", "ms", "s"].map((name, power) => [1000 ** power, name]),
};

const counts = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** `null` is a value that could not be measured. */
export function amount(unit: Unit, value: number | null): string {
  if (value === null) return "unknown";
  if (unit === "count") return counts.format(value);
  const size = Math.abs(value);
  const reached = SCALES[unit].filter(([factor]) => factor === 1 || size >= factor * 0.9995);
  const [factor, name] = reached.at(-1) ?? [1, ""];
  const scaled = size / factor;
  const digits = factor === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  return `${value < 0 ? "-" : ""}${scaled.toFixed(digits)} ${name}`;
}

/** With a plus sign too. */
export function change(unit: Unit, value: number | null): string {
  return `${value && value > 0 ? "+" : ""}${amount(unit, value)}`;
}

export function percent(part: number | null, whole: number | null): string {
  return part === null || !whole ? "" : `${((100 * part) / Math.abs(whole)).toFixed(1)}%`;
}
