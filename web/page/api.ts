// Asks the server, or in a page without one, the answers that came with it.
import { useCallback, useLayoutEffect, useState } from "preact/hooks";
import { embedded, unpack } from "./embedded";
import { type Parameters, queryOf } from "./route";

const token = new URLSearchParams(location.search).get("token") ?? "";

export const hasServer = embedded === null;

/** Its detail has the `failure` and the `target` of a request whose machine did not answer. */
export const UNREACHABLE_EVENT = "unreachable";

export class Failure extends Error {
  /** `status` is 0 if the server was not reached. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function address(path: (string | number)[], parameters: Parameters = {}): string {
  return `api/${path.map(encodeURIComponent).join("/")}${queryOf(parameters)}`;
}

/** For a link, which cannot carry a header. */
export function withToken(target: string): string {
  return `${target}${target.includes("?") ? "&" : "?"}token=${encodeURIComponent(token)}`;
}

async function exchange<T>(target: string, options: RequestInit): Promise<T> {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(target, { ...options, headers }).catch(() => {
    throw new Failure(0, "The server does not answer. Is `proclens serve` still running?");
  });
  return bodyOf<T>(response).catch((failure: Failure) => {
    if (failure.status === 502)
      dispatchEvent(new CustomEvent(UNREACHABLE_EVENT, { detail: { failure, target } }));
    throw failure;
  });
}

async function bodyOf<T>(response: Response): Promise<T> {
  const isJson = response.headers.get("Content-Type") === "application/json";
  const text = await response.text();
  const body = isJson && text ? JSON.parse(text) : text;
  if (!response.ok) throw new Failure(response.status, body.error ?? response.statusText);
  return body;
}

export async function get<T>(target: string, signal?: AbortSignal): Promise<T> {
  if (!embedded) return exchange(target, { signal });
  const packed = embedded.answers[target];
  if (packed) return bodyOf(unpack(packed));
  throw new Failure(404, "This file lacks that view. `proclens serve` has them all.");
}

/** A file is sent as it is, and anything else as JSON. */
export function send<T>(method: string, target: string, body?: Blob | object): Promise<T> {
  return exchange(target, { method, body: body instanceof Blob ? body : JSON.stringify(body) });
}

export interface Asked<T> {
  /** The last answer, which is that of an earlier address while `isStale`. */
  value?: T;
  failure?: Failure;
  isStale: boolean;
  reload: () => void;
}

function whenVisible(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) =>
    document.hidden
      ? document.addEventListener("visibilitychange", resolve, { once: true, signal })
      : resolve(null),
  );
}

/**
 * Asks whenever the address changes; with `null`, never. With `every`, it asks again that many
 * milliseconds after each answer, while the page is visible and what it asks about exists.
 */
export function useAnswer<T>(target: string | null, every = 0): Asked<T> {
  const [state, setState] = useState<{ value?: T; failure?: Failure; target?: string }>({});
  const [round, setRound] = useState(0);
  // A plain effect would wait for the next frame.
  useLayoutEffect(() => {
    const abort = new AbortController();
    const { signal } = abort;
    const ask = async (target: string): Promise<void> => {
      for (let goesOn = true; goesOn && !signal.aborted; ) {
        const outcome: typeof state = await get<T>(target, signal).then(
          (value) => ({ value }),
          (failure: Failure) => ({ failure }),
        );
        if (signal.aborted) return;
        setState((old) => ({ value: old.value, ...outcome, target }));
        goesOn = every > 0 && hasServer && !outcome.failure?.status;
        if (goesOn) await new Promise((resolve) => setTimeout(resolve, every));
        if (goesOn) await whenVisible(signal);
      }
    };
    if (target) void ask(target);
    return () => abort.abort();
  }, [target, every, round]);
  const reload = useCallback(() => setRound((count) => count + 1), []);
  const isStale = state.target !== target;
  return { value: state.value, failure: isStale ? undefined : state.failure, isStale, reload };
}
