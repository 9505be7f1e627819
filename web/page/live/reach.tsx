// Chooses a machine, and stands before its views until it answers.
import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { address, type Failure, UNREACHABLE_EVENT, useAnswer } from "../api";
import { Choice, Message, type Option } from "../parts";
import { currentHost, hostParameter, machineAddress, machineHref, THIS_HOST } from "./subject";

const LIST_PERIOD = 5000;

/** What a machine says of itself. */
export interface Facts {
  host: string;
  own_name: string;
  kernel: string;
  architecture: string;
  uid: number;
  sees_sharers: boolean;
  is_android: boolean;
  jobs: string[];
}

interface Listed {
  host: string;
  name: string;
  address: string | null;
  model: string | null;
  is_saved: boolean;
  state: string;
  error: string | null;
}

const FactsContext = createContext<Facts | null>(null);

/** Only inside `Reached`. */
export function useFacts(): Facts {
  return useContext(FactsContext) as Facts;
}

export function nameOf({ host, own_name }: Facts): string {
  return host === THIS_HOST ? own_name : host;
}

function useMachines(): { machines: Listed[]; current?: Listed } {
  const machines = useAnswer<Listed[]>(address(["machines"]), LIST_PERIOD).value ?? [];
  const wanted = currentHost() ?? THIS_HOST;
  return { machines, current: machines.find((one) => [one.host, one.address].includes(wanted)) };
}

function optionOf(machine: Listed): Option {
  const { host, name, model, state } = machine;
  if (host === THIS_HOST) return [host, name, "this machine"];
  const where = machine.is_saved && machine.address;
  return [host, name, [model, where, state].filter(Boolean).join(" · ")];
}

/** With no other machine to choose, it is not there. */
export function Chooser(props: { href: (host: string | null) => string }): JSX.Element {
  const { machines, current } = useMachines();
  const value = current?.host ?? currentHost() ?? THIS_HOST;
  const unlisted: Option[] = current ? [] : [[value, value, "not listed"]];
  const options = [...machines.map(optionOf), ...unlisted];
  const trouble = machines[0]?.error;
  return (
    <div class="chooser push">
      {trouble && (
        <span class="faint" title={trouble}>
          {trouble}
        </span>
      )}
      {options.length > 1 && (
        <Choice
          label="Machine"
          value={value}
          options={options}
          href={(host) => props.href(hostParameter(host))}
        />
      )}
    </div>
  );
}

/** The failure of any request that finds this machine out of reach. */
function useLoss(): Failure | undefined {
  const [loss, setLoss] = useState<Failure>();
  useEffect(() => {
    const notice = (event: Event): void => {
      const { failure, target } = (event as CustomEvent<{ failure: Failure; target: string }>)
        .detail;
      const host = new URL(target, location.href).searchParams.get("host");
      if (host && host === currentHost()) setLoss(failure);
    };
    addEventListener(UNREACHABLE_EVENT, notice);
    return () => removeEventListener(UNREACHABLE_EVENT, notice);
  }, []);
  return loss;
}

function Attempt(props: { retry: () => void; children: ComponentChildren }): JSX.Element {
  const asked = useAnswer<Facts>(machineAddress(["machine"]));
  const failure = useLoss() ?? asked.failure;
  const host = currentHost();
  if (asked.value && !failure)
    return <FactsContext.Provider value={asked.value}>{props.children}</FactsContext.Provider>;
  if (!host && !failure) return <p class="message waiting">Loading…</p>;
  return (
    <>
      <div class="live-heading">
        <h1>{host ?? "Machine"}</h1>
        <Chooser href={machineHref} />
      </div>
      {failure ? (
        <>
          <Message kind="error">{failure.message}</Message>
          <div class="bar">
            <button type="button" class="primary" onClick={props.retry}>
              Try again
            </button>
            {failure.status === 502 && (
              <span class="faint">
                The server cannot ask for a password or about a new host key. To answer those, start
                it with <span class="code command">--host</span>.
              </span>
            )}
          </div>
        </>
      ) : (
        <Message>Connecting…</Message>
      )}
    </>
  );
}

export function Reached({ children }: { children: ComponentChildren }): JSX.Element {
  const [round, setRound] = useState(0);
  return (
    <Attempt key={`${round} ${currentHost()}`} retry={() => setRound(round + 1)}>
      {children}
    </Attempt>
  );
}

/** What root would add on another machine. */
export function RootNote(): JSX.Element | null {
  const { host, uid, is_android } = useFacts();
  if (host === THIS_HOST || uid === 0) return null;
  return (
    <p class="faint hint">
      Without root there, {is_android ? "applications" : "other users' processes"} show only RSS,
      swap and CPU. Root would add their PSS, mappings, pages and snapshots, and who shares a page:{" "}
      {is_android ? (
        <>
          run <span class="code command">adb root</span>
        </>
      ) : (
        "connect as root"
      )}
      .
    </p>
  );
}
