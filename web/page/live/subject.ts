// Names a machine or a process to the server, and in the page's own links.
import { address } from "../api";
import { currentPlace, href, type Parameters, type Place } from "../route";

/** The start tells it from a later process with the same pid. */
export interface Identity {
  pid: number;
  start_ticks: number | null;
  /** By default, that of the current place. */
  host?: string;
}

/** As `proclens ps --format json` has it. */
export interface Summary extends Identity {
  parent_pid: number;
  user: string;
  threads: number;
  rss: number | null;
  pss: number | null;
  uss: number | null;
  swap: number | null;
  name: string;
  command: string;
}

export const THIS_HOST = "local";

/** A place leaves out the server's own machine. */
export function hostParameter(host: string): string | null {
  return host === THIS_HOST ? null : host;
}

/** Of the current place. `null` is the server's own machine. */
export function currentHost(): string | null {
  return hostParameter(currentPlace().parameters.get("host") || THIS_HOST);
}

export function machineHref(host: string | null): string {
  return href(["machine"], { host });
}

export function machineAddress(path: (string | number)[], parameters: Parameters = {}): string {
  return address(path, { host: currentHost(), ...parameters });
}

export function processAddress(of: Identity, path: string[], parameters: Parameters = {}): string {
  return machineAddress(["processes", of.pid, ...path], { start: of.start_ticks, ...parameters });
}

export function processHref(of: Identity, ...tab: string[]): string {
  const host = of.host ? hostParameter(of.host) : currentHost();
  return href(["process", of.pid, ...tab], { host, start: of.start_ticks });
}

export interface Detail extends Summary {
  heap_tracked: boolean | null;
  /** Why its memory cannot be read, with the remedy. */
  unreadable: string | null;
}

export interface TabProps {
  process: Detail;
  place: Place;
}
