// The tree of buckets that rules give, and the chosen one's children over time.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { amount, change, percent, type Unit } from "../amounts";
import { useAnswer } from "../api";
import type { Series } from "../chart";
import { Answer } from "../parts";
import { answerAddress, type ViewProps } from "../recording/about";
import { go, hrefWith } from "../route";
import { type Column, Share, Table } from "../table";
import { Indented, Sparkline } from "./cells";
import { CourseChart, type Moments } from "./course";

interface Bucket {
  name: string;
  /** An index. */
  parent: number | null;
  total: number | null;
  series?: (number | null)[];
}

export interface BucketTree extends Moments {
  metric: string;
  unit: Unit;
  compared: boolean;
  buckets: Bucket[];
}

interface Row extends Bucket {
  path: string;
  depth: number;
}

/** Of a bucket's children, or of itself if it has none. */
export function seriesBelow({ buckets }: BucketTree, index: number): Series[] {
  const children = buckets.filter(({ parent }) => parent === index);
  return (children.length ? children : buckets.slice(index, index + 1)).map((bucket) => ({
    label: bucket.name,
    values: bucket.series ?? [],
    isRest: bucket.name.endsWith("-other"),
  }));
}

function rowsOf(buckets: Bucket[]): Row[] {
  const rows: Row[] = [];
  for (const bucket of buckets) {
    const parent = rows[bucket.parent ?? -1];
    const path = parent ? `${parent.path}/${bucket.name}` : bucket.name;
    rows.push({ ...bucket, path, depth: parent ? parent.depth + 1 : 0 });
  }
  return rows;
}

function columnsOf(tree: BucketTree): Column<Row>[] {
  const whole = tree.buckets[0]?.total ?? null;
  const columns: (Column<Row> | false)[] = [
    {
      name: "name",
      heading: "Bucket",
      width: "minmax(160px, 420px)",
      show: (row) => <Indented depth={row.depth}>{row.name}</Indented>,
    },
    {
      name: "total",
      heading: tree.compared ? `Change in ${tree.metric}` : tree.metric,
      width: "240px",
      unit: tree.unit,
      show: ({ total }) => (
        <Share part={total} whole={whole}>
          {(tree.compared ? change : amount)(tree.unit, total)}
        </Share>
      ),
    },
    !tree.compared && {
      name: "share",
      heading: "Share",
      width: "70px",
      unit: "count",
      show: ({ total }) => percent(total, whole),
    },
    tree.moments.length > 0 && {
      name: "course",
      heading: `${tree.series_metric} over time`,
      width: "minmax(120px, 1fr)",
      show: ({ series }) => <Sparkline values={series ?? []} />,
    },
  ];
  return columns.filter((column) => column !== false);
}

function Sorted(props: ViewProps & { tree: BucketTree }): JSX.Element {
  const { tree } = props;
  const rows = useMemo(() => rowsOf(tree.buckets), [tree]);
  const path = props.place.parameters.get("bucket");
  const chosen = Math.max(
    0,
    rows.findIndex((row) => row.path === path),
  );
  const series = useMemo(() => seriesBelow(tree, chosen), [tree, chosen]);
  const hasSeries = tree.moments.length > 0;
  return (
    <>
      {hasSeries && <CourseChart {...props} of={tree} series={series} />}
      <Table
        label="Buckets"
        columns={columnsOf(tree)}
        rows={rows}
        onOpen={hasSeries ? (row) => go(hrefWith({ bucket: row.path })) : undefined}
        isChosen={(row) => hasSeries && row === rows[chosen]}
      />
    </>
  );
}

export function Buckets(props: ViewProps): JSX.Element {
  const asked = useAnswer<BucketTree>(answerAddress(props.id, "buckets", props.options));
  return <Answer of={asked}>{(tree) => <Sorted {...props} tree={tree} />}</Answer>;
}
