// Reading and editing rules. The parameter `rules` names those in sight; without it, new ones are.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { address, type Failure, send, useAnswer } from "../api";
import { Answer, Message, Tabs } from "../parts";
import { go, hrefWith, type Place } from "../route";
import { ConfirmDelete } from "./confirm";

const EXAMPLE = `# An item goes into the first rule that matches, and on into its children.
# For stacks: 'stacktrace' and 'source_path'. For mappings: 'mmap_file' and 'mmap_prot'.
[
  {'name': 'Parsing', 'stacktrace': r'parse|Lexer', 'children': [
    {'name': 'Strings', 'stacktrace': r'strdup|basic_string'},
  ]},
  {'name': 'Libraries', 'source_path': r'^/usr/'},
]
`;

interface Listed {
  name: string;
  is_builtin: boolean;
  error: string | null;
}

interface Texts {
  name: string;
  /** The user's have this one, and built-in ones the others. */
  text: string | null;
  mappings: string | null;
  stacks: string | null;
}

function Builtin({ name, mappings, stacks }: Texts): JSX.Element {
  const parts = Object.entries({ mappings, stacks }).filter(([, text]) => text);
  return (
    <>
      <Message>
        {parts.length
          ? "Built in. To change them, copy one of these texts into new rules."
          : "Built in, and without a text: it sorts stacks by their source folders."}
      </Message>
      {parts.map(([subject, text]) => (
        <label key={`${name} ${subject}`} class="fill">
          For {subject}
          <textarea class="code rule-text" readOnly wrap="off" value={text ?? ""} />
        </label>
      ))}
    </>
  );
}

function Editor(props: { own?: Texts; list: Listed[]; onChanged: () => void }): JSX.Element {
  const { own, list } = props;
  const [name, setName] = useState(own?.name ?? "");
  const [text, setText] = useState(own?.text ?? EXAMPLE);
  const [savedText, setSavedText] = useState(own?.text);
  const [fault, setFault] = useState(list.find((listed) => listed.name === name)?.error);
  const [isAsking, setAsking] = useState(false);
  const save = (event: Event): void => {
    event.preventDefault();
    if (!own && list.some((listed) => listed.name === name)) {
      setFault(`There are rules named '${name}' already.`);
      return;
    }
    const onSaved = (): void => {
      setFault(null);
      setSavedText(text);
      props.onChanged();
      go(hrefWith({ rules: name }));
    };
    send("PUT", address(["rules", name]), { text }).then(onSaved, ({ message }: Failure) =>
      setFault(message),
    );
  };
  const onDeleted = (): void => {
    props.onChanged();
    go(hrefWith({ rules: null }), true);
  };
  const isSaved = text === savedText;
  return (
    <form class="fill" onSubmit={save}>
      <textarea
        class="code rule-text"
        aria-label="Text of the rules"
        spellcheck={false}
        wrap="off"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {fault && <Message kind="error">{fault}</Message>}
      <div class="bar">
        {!own && (
          <label class="field">
            Name
            <input
              required
              pattern="[^.\/][^\/]*"
              title="No slash, and no dot at the start"
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          </label>
        )}
        <button type="submit" class={isSaved ? "" : "primary"} disabled={isSaved}>
          Save rules
        </button>
        {isSaved && !fault && (
          <output class="saved">Saved. Choose them under Rules in a recording.</output>
        )}
        {own && (
          <button type="button" class="push" onClick={() => setAsking(true)}>
            Delete…
          </button>
        )}
      </div>
      {isAsking && (
        <ConfirmDelete
          name={name}
          target={address(["rules", name])}
          onDeleted={onDeleted}
          onClose={() => setAsking(false)}
        />
      )}
    </form>
  );
}

function Chosen(props: { name: string; list: Listed[]; onChanged: () => void }): JSX.Element {
  const asked = useAnswer<Texts>(address(["rules", props.name]));
  return (
    <Answer of={asked}>
      {(texts) =>
        texts.text === null ? <Builtin {...texts} /> : <Editor {...props} own={texts} />
      }
    </Answer>
  );
}

export function Rules({ place }: { place: Place }): JSX.Element {
  const asked = useAnswer<Listed[]>(address(["rules"]));
  const chosen = place.parameters.get("rules") ?? "";
  const tabs = [...(asked.value ?? []).map(({ name }) => name), ""].map((name) => ({
    label: name || "+ New",
    href: hrefWith({ rules: name }),
    isCurrent: name === chosen,
  }));
  return (
    <section class="fill">
      <h1>Rules</h1>
      <span class="faint">Rules sort call stacks or mappings into a tree of named buckets.</span>
      <Tabs label="Rules" tabs={tabs} />
      <Answer of={asked}>
        {(list) =>
          chosen ? (
            <Chosen key={chosen} name={chosen} list={list} onChanged={asked.reload} />
          ) : (
            <Editor list={list} onChanged={asked.reload} />
          )
        }
      </Answer>
    </section>
  );
}
