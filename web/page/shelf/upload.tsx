// Opening a file: dropped anywhere on the page, or picked with a button.
import "./shelf.css";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { amount, percent } from "../amounts";
import { address, withToken } from "../api";
import { Message } from "../parts";
import { go, href } from "../route";

/** The server's limit. A browser hides a refusal that comes in mid-upload, so it is checked here. */
const LARGEST_UPLOAD = 4 * 1024 ** 3;
const OPEN_EVENT = "open-files";
export const STORED_EVENT = "stored-file";

interface Progress {
  file: File;
  sent: number;
  cancel: () => void;
}

/** Gives the new recording's id, or null if it was cancelled. `fetch` cannot tell its progress. */
function upload(file: File, onProgress: (progress: Progress) => void): Promise<string | null> {
  return new Promise((resolve, reject) => {
    if (file.size > LARGEST_UPLOAD) {
      const limit = amount("bytes", LARGEST_UPLOAD);
      return reject(`${file.name} is over ${limit}. Give it to \`proclens serve\` as a FILE.`);
    }
    const request = new XMLHttpRequest();
    const report = (sent: number): void =>
      onProgress({ file, sent, cancel: () => request.abort() });
    request.open("POST", withToken(address(["recordings"], { name: file.name })));
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => report(loaded);
    request.onabort = () => resolve(null);
    request.onerror = () =>
      reject(`${file.name} was not sent. Is it a file, and is \`proclens serve\` still running?`);
    request.onload = () =>
      request.status === 201
        ? resolve(request.response.id)
        : reject(request.response?.error ?? request.statusText);
    report(0);
    request.send(file);
  });
}

function openFiles(files: FileList | null | undefined): void {
  dispatchEvent(new CustomEvent(OPEN_EVENT, { detail: [...(files ?? [])] }));
}

export function OpenButton(): JSX.Element {
  const onChange = ({ currentTarget }: JSX.TargetedEvent<HTMLInputElement>): void => {
    openFiles(currentTarget.files);
    currentTarget.value = "";
  };
  return (
    <label class="button primary open-file">
      Open a file…
      <input type="file" multiple onChange={onChange} />
    </label>
  );
}

function useDragging(): boolean {
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const on = (name: "dragenter" | "dragleave" | "dragover" | "drop", step: number): void =>
      addEventListener(name, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        setDepth((depth) => (name === "drop" ? 0 : Math.max(0, depth + step)));
        if (name === "drop") openFiles(event.dataTransfer.files);
      });
    on("dragenter", 1);
    on("dragleave", -1);
    on("dragover", 0);
    on("drop", 0);
  }, []);
  return depth > 0;
}

function Sending({ file, sent, cancel }: Progress): JSX.Element {
  const isSent = sent >= file.size;
  return (
    <div class="bar" role="status">
      <span>{isSent ? `Reading ${file.name}…` : `Sending ${file.name}`}</span>
      {isSent ? <progress key="reading" /> : <progress value={sent} max={file.size} />}
      {!isSent && <span class="faint">{percent(sent, file.size)}</span>}
      {!isSent && (
        <button type="button" onClick={cancel}>
          Cancel
        </button>
      )}
    </div>
  );
}

/** The page has one, for as long as it is open. */
export function Uploads(): JSX.Element {
  const isDragging = useDragging();
  const [progress, setProgress] = useState<Progress | null>(null);
  const [faults, setFaults] = useState<string[]>([]);
  useEffect(() => {
    const open = async (files: File[]): Promise<void> => {
      setFaults([]);
      const ids: string[] = [];
      for (const file of files) {
        const id = await upload(file, setProgress).catch((fault: string) =>
          setFaults((faults) => [...faults, fault]),
        );
        if (id === null) break;
        if (id) ids.push(id);
      }
      setProgress(null);
      dispatchEvent(new Event(STORED_EVENT));
      if (ids[0]) go(href(files.length > 1 ? ["recordings"] : ["recording", ids[0]]));
    };
    let queue = Promise.resolve();
    addEventListener(OPEN_EVENT, (event) => {
      queue = queue.then(() => open((event as CustomEvent<File[]>).detail));
    });
  }, []);
  return (
    <>
      {isDragging && <div class="drop-here">Drop to open: any file that proclens reads</div>}
      {(progress || faults.length > 0) && (
        <aside class="uploads" aria-label="Opening files">
          {faults.map((fault) => (
            <Message key={fault} kind="error">
              {fault}
            </Message>
          ))}
          {progress ? (
            <Sending {...progress} />
          ) : (
            <button type="button" class="push" onClick={() => setFaults([])}>
              Close
            </button>
          )}
        </aside>
      )}
    </>
  );
}
