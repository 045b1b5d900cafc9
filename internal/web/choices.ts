// Keeps what the user has chosen to see in the page's address, so that a reload, Back and a link all give the same view. It is in
// the fragment, which the browser sends to no server.
import { useEffect, useState } from "preact/hooks";
import { CREDENTIAL_NAME } from "../ir/redaction.ts";

/** A request to explain, as the form has it. */
export interface Question {
  readonly method: string;
  readonly url: string;
  /** Each as in "Name: value". */
  readonly headers: readonly string[];
  readonly from: string;
  /** The key of the Gateway to ask. The form has no field for it. */
  readonly gateway?: string;
  /** The names of the headers that whoever sent the link had given too. */
  readonly withheld?: readonly string[];
}

export interface Choices {
  readonly search: string;
  readonly onlyProblems: boolean;
  /** The id of an item. Only what it is connected to is drawn. */
  readonly focus?: string;
  /** Counts from 0. */
  readonly page: number;
  /** The id of the item whose details are shown. */
  readonly selected?: string;
  readonly question?: Question;
}

/** Changes some choices. That is a step for Back, unless `amends` says that it goes on with the last, as typing does. */
export type Choose = (change: Partial<Choices>, amends?: boolean) => void;

export function useChoices(): [Choices, Choose] {
  const [choices, setChoices] = useState(readChoices);
  useEffect(() => {
    const follow = (): void => setChoices(readChoices());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  function choose(change: Partial<Choices>, amends = false): void {
    const next = { ...readChoices(), ...change };
    const fragment = fragmentOf(next);
    const isStep = !amends && fragment !== location.hash.slice(1);
    // The history entry has all the headers. It stays in this tab.
    history[isStep ? "pushState" : "replaceState"](next.question, "", fragment ? `#${fragment}` : location.pathname);
    setChoices(next);
  }
  return [choices, choose];
}

function readChoices(): Choices {
  const params = new URLSearchParams(location.hash.slice(1));
  const get = (name: string): string | undefined => params.get(name) ?? undefined;
  const url = get("url");
  const inLink = url && {
    method: get("method") ?? "",
    url,
    headers: params.getAll("header"),
    from: get("from") ?? "",
    gateway: get("gateway"),
    withheld: params.getAll("withheld"),
  };
  return {
    search: get("search") ?? "",
    onlyProblems: params.has("problems"),
    focus: get("focus"),
    page: Math.max(0, Number.parseInt(get("page") ?? "1") - 1) || 0,
    selected: get("selected"),
    question: inLink ? ((history.state as Question | null) ?? inLink) : undefined,
  };
}

function fragmentOf({ search, onlyProblems, focus, page, selected, question }: Choices): string {
  const { method, url, from, gateway, headers = [], withheld = [] } = question ?? {};
  const nameOf = (header: string): string => header.split(":")[0] ?? "";
  // A line with no name may be a bare token.
  const isSecret = (header: string): boolean => !header.includes(":") || CREDENTIAL_NAME.test(nameOf(header));
  const secretNames = headers.filter((header) => isSecret(header) && header.includes(":")).map(nameOf);
  const pairs = [
    ...Object.entries({ search, problems: onlyProblems && "only", focus, page: page && page + 1, selected }),
    ...Object.entries({ method, url: url?.replace(/^(\w+:\/\/)?[^/?#]*@/, "$1"), from, gateway }),
    ...headers.filter((header) => !isSecret(header)).map((header) => ["header", header]),
    ...[...withheld, ...secretNames].map((name) => ["withheld", name]),
  ];
  return String(new URLSearchParams(pairs.filter(([, value]) => value).map((pair) => pair.map(String))));
}
