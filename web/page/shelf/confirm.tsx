// The question before something is deleted for good.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Failure, send } from "../api";
import { Message } from "../parts";

export function ConfirmDelete(props: {
  name: string;
  /** The address to send DELETE to. */
  target: string;
  onDeleted: () => void;
  onClose: () => void;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [failure, setFailure] = useState<Failure>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  const remove = (): void =>
    void send("DELETE", props.target).then(() => {
      close();
      props.onDeleted();
    }, setFailure);
  return (
    <dialog ref={dialog} class="confirm" aria-label="Delete" onClose={props.onClose}>
      <p>
        Delete <strong>{props.name}</strong>? This cannot be undone.
      </p>
      {failure && <Message kind="error">{failure.message}</Message>}
      <div class="bar">
        <button type="button" class="push" onClick={close}>
          Keep it
        </button>
        <button type="button" class="harmful" onClick={remove}>
          Delete
        </button>
      </div>
    </dialog>
  );
}
