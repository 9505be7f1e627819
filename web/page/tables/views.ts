// The rows of the table of views that are not about one profile's stacks.
import { hasServer } from "../api";
import type { About } from "../recording/about";
import type { View } from "../recording/views";
import type { Parameters, Place } from "../route";
import { Allocations, Sizes } from "./allocations";
import { Buckets } from "./buckets";
import { hasCourse } from "./course";
import { GoroutineTable, Threads } from "./lives";
import { Mappings } from "./mappings";
import { hasOverview, Overview } from "./overview";
import { Processes } from "./processes";
import { Timeline } from "./timeline";

function has(...profiles: string[]): (about: About) => boolean {
  return (about) => about.profiles.some(({ name }) => profiles.includes(name));
}

function madeBy(...recorders: string[]): (about: About) => boolean {
  return ({ recorder }) => recorders.includes(recorder);
}

/** A server chooses the profile that suits the rules. */
function bucketDefaults(about: About): Parameters {
  const rules = about.rules ?? (has("maps", "pages")(about) ? "linux" : "heuristic");
  return hasServer ? { rules } : { profile: has("maps")(about) ? "maps" : null };
}

/** The peak has no count of blocks. */
function allocationDefaults({ recorder }: About, { parameters }: Place): Parameters {
  const isOfBlocks = ["heap", "mmap", "pool"].includes(parameters.get("profile") ?? "heap");
  if (!isOfBlocks || parameters.has("metric")) return {};
  const hasMoment = ["at", "base_at", "snapshot", "base_snapshot"].some((key) =>
    parameters.has(key),
  );
  const isOfRun = recorder === "heap" && !hasMoment;
  return { profile: "heap", metric: isOfRun ? "allocated" : "live" };
}

export const LEADING_VIEWS: View[] = [
  { word: "overview", label: "Overview", View: Overview, applies: hasOverview, controls: [] },
  { word: "timeline", label: "Timeline", View: Timeline, applies: hasCourse },
];

export const TABLE_VIEWS: View[] = [
  {
    word: "buckets",
    label: "Buckets",
    View: Buckets,
    applies: has("heap", "maps", "pages"),
    controls: ["profile", "metric", "moment", "process", "base", "rules", "filters"],
    defaults: bucketDefaults,
  },
  {
    word: "allocations",
    label: "Allocations",
    View: Allocations,
    applies: has("heap"),
    controls: ["profile", "metric", "moment", "process", "base", "filters", "search"],
    defaults: allocationDefaults,
  },
  { word: "sizes", label: "Sizes", View: Sizes, applies: has("sizes"), controls: ["process"] },
  {
    word: "mappings",
    label: "Mappings",
    View: Mappings,
    applies: madeBy("snapshot", "smaps", "archive"),
    controls: ["moment", "process"],
  },
  {
    word: "processes",
    label: "Processes",
    View: Processes,
    applies: has("inputs"),
    controls: ["filters", "search"],
  },
  {
    word: "threads",
    label: "Threads",
    View: Threads,
    applies: madeBy("waits"),
    controls: ["process", "search"],
  },
  {
    word: "goroutines",
    label: "Goroutines",
    View: GoroutineTable,
    applies: madeBy("go"),
    controls: ["search"],
  },
];
