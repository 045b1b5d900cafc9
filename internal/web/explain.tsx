// The dashboard's form for `postern explain`: it takes a request, asks the server what would happen to it, and shows
// the answer in the side panel.
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Section } from "../inspect/explain/sections.ts";
import type { Journey } from "../inspect/overview/model.ts";
import type { Query } from "./api.ts";
import type { Question } from "./choices.ts";
import { Panel } from "./panel.tsx";
import { type Polled, usePolled } from "./poll.ts";

/** Returns one explanation for each Gateway that could get the request, and keeps them up to date. */
export function useAnswer(question: Question | undefined): Polled<Journey[]> {
  const { method = "", url = "", from = "", gateway = "", headers = [] } = question ?? {};
  const query: Query = [
    ...Object.entries({ method, url, from, gateway }).filter(([, value]) => value),
    ...headers.map((header) => ["headers", header] as const),
  ];
  return usePolled("journeys", question && query);
}

interface FormProps {
  readonly question?: Question;
  readonly onAsk: (question: Question) => void;
}

/** The form in the header. Each line of its headers field is one header. */
export function ExplainForm({ question, onAsk }: FormProps): JSX.Element {
  const form = useRef<HTMLFormElement>(null);
  const field = (name: string): HTMLInputElement => form.current?.elements.namedItem(name) as HTMLInputElement;
  // A question can also come from a link, from Back, or from a failed request.
  useEffect(() => {
    if (!question) return;
    for (const name of ["method", "url", "from"] as const) field(name).value = question[name];
    field("headers").value = question.headers.join("\n");
  }, [JSON.stringify(question)]);

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const text = (name: string): string => field(name).value.trim();
    const headers = text("headers")
      .split(/\s*\n\s*/)
      .filter(Boolean);
    onAsk({ method: text("method"), url: text("url"), headers, from: text("from") });
  }
  return (
    <form class="explain" onSubmit={submit} ref={form}>
      <input name="method" aria-label="Method" placeholder="GET" size={7} />
      <input name="url" aria-label="URL" placeholder="https://www.example.com/path" required spellcheck={false} />
      <textarea name="headers" aria-label="Headers" placeholder="Header: value" rows={1} spellcheck={false} />
      <input name="from" aria-label="Client address" placeholder="Client IP" size={12} />
      <button class="primary">Explain</button>
    </form>
  );
}

interface Props {
  readonly question: Question;
  readonly answer: Polled<Journey[]>;
  readonly onClose: () => void;
}

/** The answer, as a panel. */
export function Explanation({ question, answer: { value, failure }, onClose }: Props): JSX.Element {
  const { withheld = [] } = question;
  return (
    <Panel title="Explanation" subject={JSON.stringify(question)} onClose={onClose}>
      {failure && (
        <p class="problem" role={value ? undefined : "alert"}>
          {value && "This may be out of date. "}
          {failure}
        </p>
      )}
      {withheld.length > 0 && (
        <p class="warning">The link leaves out {withheld.join(", ")}, so the answer may differ.</p>
      )}
      {value?.map(({ sections }, index) => (
        <dl key={index} class={failure && "outdated"}>
          {resultFirst(sections).flatMap(({ title, lines }) => [
            <dt key={title}>{title}</dt>,
            <dd key={`${title}:`}>
              {lines.map(({ text, tone }, line) => (
                <div key={line} class={tone}>
                  {text}
                </div>
              ))}
            </dd>,
          ])}
        </dl>
      ))}
    </Panel>
  );
}

/** In a small window, only the first sections are in view. */
function resultFirst(sections: readonly Section[]): Section[] {
  return sections.toSorted((a, b) => Number(b.title === "Result") - Number(a.title === "Result"));
}
