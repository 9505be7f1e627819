// The settings, beside the rules.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Failure, send, useAnswer } from "../api";
import { Chooser } from "../live/reach";
import { currentHost, machineAddress } from "../live/subject";
import { Answer, Message } from "../parts";
import { href, type Place } from "../route";
import { Rules } from "./rules";

interface Setting {
  name: string;
  value: string[] | string | null;
  is_set: boolean;
  page_may_set: boolean;
  meaning: string;
}

function textOf({ value, is_set }: Setting): string {
  return is_set ? [value ?? []].flat().join("\n") : "";
}

function Field({ setting, onSaved }: { setting: Setting; onSaved: () => void }): JSX.Element {
  const [draft, setDraft] = useState<string>();
  const [outcome, setOutcome] = useState<Failure | "saved">();
  const { name, value, meaning } = setting;
  const text = draft ?? textOf(setting);
  const isChanged = text !== textOf(setting) && outcome !== "saved";
  const save = (event: Event): void => {
    event.preventDefault();
    send("PUT", machineAddress(["settings"]), { [name]: text.split("\n") }).then(() => {
      setOutcome("saved");
      onSaved();
    }, setOutcome);
  };
  const control = {
    id: name,
    class: "code",
    value: text,
    spellcheck: false,
    disabled: !setting.page_may_set,
    onInput: (event: JSX.TargetedEvent<HTMLInputElement | HTMLTextAreaElement>): void => {
      setDraft(event.currentTarget.value);
      setOutcome(undefined);
    },
  };
  return (
    <form class="setting" onSubmit={save}>
      <label for={name}>
        <span>{meaning}</span> <span class="code faint">{name}</span>
      </label>
      {Array.isArray(value) ? (
        <textarea {...control} rows={3} placeholder="one folder on each line" />
      ) : (
        <input {...control} placeholder={setting.is_set ? "the default" : (value ?? "not set")} />
      )}
      {typeof outcome === "object" && <Message kind="error">{outcome.message}</Message>}
      {setting.page_may_set ? (
        <div class="bar">
          <button type="submit" class={isChanged ? "primary" : ""} disabled={!isChanged}>
            Save
          </button>
          {outcome === "saved" && <output class="saved">Saved</output>}
        </div>
      ) : (
        <span class="faint">
          Only a command can set this:{" "}
          <span class="code">
            proclens {name === "address" ? "devices save NAME" : `config set ${name}`} …
          </span>
        </span>
      )}
    </form>
  );
}

export function Settings({ place }: { place: Place }): JSX.Element {
  const asked = useAnswer<Setting[]>(machineAddress(["settings"]));
  const host = currentHost();
  return (
    <div class="settings">
      <section class="fill">
        <div class="live-heading">
          <h1>Settings</h1>
          <Chooser href={(host) => href(["settings"], { host })} />
        </div>
        <span class="faint">
          {host ? `These are for ${host} alone.` : "These are for all machines."} They hold for the
          command line too.
        </span>
        <Answer of={asked}>
          {(settings) =>
            !asked.isStale &&
            settings.map((each) => (
              <Field key={`${host} ${each.name}`} setting={each} onSaved={asked.reload} />
            ))
          }
        </Answer>
        <p class="faint">
          To add a machine, run <span class="code">proclens devices save NAME ssh://BOX</span>, or
          plug in a phone.
        </p>
      </section>
      <Rules place={place} />
    </div>
  );
}
