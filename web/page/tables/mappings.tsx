// The mappings that a snapshot stored.
import type { JSX } from "preact";
import { useAnswer } from "../api";
import { type Mapping, MappingTable } from "../mappings";
import { Answer, Message } from "../parts";
import { answerAddress, type ViewProps } from "../recording/about";

export function Mappings({ id, about, options, place }: ViewProps): JSX.Element {
  const asked = useAnswer<{ pid: number | null; mappings: Mapping[] }>(
    answerAddress(id, "mappings", options),
  );
  const isOneOfSeveral = about.processes.length > 1 && !place.parameters.has("process");
  return (
    <Answer of={asked}>
      {({ pid, mappings }) => (
        <>
          {isOneOfSeveral && <Message>These are the mappings of process {pid}.</Message>}
          <MappingTable rows={mappings} place={place} />
        </>
      )}
    </Answer>
  );
}
