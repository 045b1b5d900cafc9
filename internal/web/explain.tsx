// The dashboard's form for `postern explain`: it takes a request, asks the server what would happen to it, and shows
// the answer in the side panel.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Journey } from "../inspect/overview/model.ts";
import { ask } from "./api.ts";
import { Panel } from "./panel.tsx";

/** The fields of the form as pairs of a name and a value, which is the query to send. */
export type Question = string[][];

/** One explanation for each Gateway that could get the request, or why there is none. */
export type Answer = readonly Journey[] | Error;

/** Asks the question, and asks it again whenever the overview's version changes. */
export function useAnswer(question: Question | undefined, version: string): Answer | undefined {
  const [answer, setAnswer] = useState<Answer>();
  useEffect(() => {
    // Cleared when the effect reruns, so that a late answer to an earlier question is dropped.
    let isWanted = true;
    function take(next: Answer): void {
      if (isWanted) setAnswer(next);
    }
    if (question) ask<Journey[]>("journeys", question).then(take, take);
    else setAnswer(undefined);
    return () => {
      isWanted = false;
    };
  }, [question, version]);
  return answer;
}

/** The form in the header. Each line of its headers field is sent as one value. */
export function ExplainForm({ onAsk }: { readonly onAsk: (question: Question) => void }): JSX.Element {
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const fields = [...new FormData(event.target as HTMLFormElement)];
    const lines = fields.flatMap(([name, value]) => `${value}`.split("\n").map((line) => [name, line.trim()]));
    onAsk(lines.filter(([, line]) => line));
  }
  return (
    <form class="explain" onSubmit={submit}>
      <input name="method" aria-label="Method" placeholder="GET" size={7} />
      <input name="url" aria-label="URL" placeholder="https://www.example.com/path" required spellcheck={false} />
      <textarea name="headers" aria-label="Headers" placeholder="Header: value" rows={1} spellcheck={false} />
      <input name="from" aria-label="Client address" placeholder="Client IP" size={12} />
      <button class="primary">Explain</button>
    </form>
  );
}

/** The answer, as a panel. */
export function Explanation({ answer, onClose }: { answer: Answer; onClose: () => void }): JSX.Element {
  return (
    <Panel title="Explanation" onClose={onClose}>
      {answer instanceof Error ? (
        <p class="problem" role="alert">
          {answer.message}
        </p>
      ) : (
        answer.map(({ sections }, index) => (
          <dl key={index}>
            {sections.flatMap(({ title, lines }) => [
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
        ))
      )}
    </Panel>
  );
}
