// A recording over time, with the flame graph of the chosen moment.
import type { JSX } from "preact";
import { useAnswer } from "../api";
import { Answer } from "../parts";
import { answerAddress, type ViewProps } from "../recording/about";
import { Flame } from "../recording/flame";
import { type BucketTree, seriesBelow } from "./buckets";
import { CourseChart, courseOptions, SiteChart } from "./course";

function BucketChart(props: ViewProps): JSX.Element {
  const asked = useAnswer<BucketTree>(answerAddress(props.id, "buckets", courseOptions(props)));
  return (
    <Answer of={asked}>
      {(tree) => <CourseChart {...props} of={tree} series={seriesBelow(tree, 0)} />}
    </Answer>
  );
}

export function Timeline(props: ViewProps): JSX.Element {
  const hasRules = props.place.parameters.has("rules");
  return (
    <>
      {hasRules ? <BucketChart {...props} /> : <SiteChart {...props} />}
      <Flame {...props} />
    </>
  );
}
