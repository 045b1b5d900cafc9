// Reads what `postern top` and `postern logs` are asked to show, and tests requests against it.
import { isIP } from "node:net";
import { ROUTE_KIND_NAMES, titleOf } from "../../object/ref.ts";
import { coveringHostnames } from "../../translator/host/hostnames.ts";
import { addressRanges, within } from "../../translator/values/address-ranges.ts";
import type { LoggedRequest } from "../../xds/logged-request.ts";
import { BadQuestion } from "../explain/request.ts";
import { parseReceivedKey, parseReceivedTitleKey } from "../received-key.ts";
import { failureOf } from "./causes.ts";
import type { Describer } from "./describer.ts";

type Test = (request: LoggedRequest) => boolean;

/** Returns a test that holds if every condition of the query does. Several values of one are alternatives. */
export function parseFilter(query: URLSearchParams, describer: Describer): Test {
  const routeOf = (request: LoggedRequest): string => describer.ruleOf(request).route ?? "";
  const parsers: Record<string, (text: string) => Test> = {
    namespace: (namespace) => (request) => describer.ruleOf(request).origin?.namespace === namespace,
    route(text) {
      const isNamed = routeTest(text);
      return (request) => isNamed(routeOf(request));
    },
    host: hostTest,
    status: statusTest,
    client: clientTest,
  };
  const conditions = Object.entries(parsers)
    .map(([name, parse]) => query.getAll(name).map(parse))
    .filter((alternatives) => alternatives.length > 0);
  return (request) =>
    describer.isVisible(request) && conditions.every((alternatives) => alternatives.some((test) => test(request)));
}

/** Takes NAME, NAMESPACE/NAME or KIND/NAME, and returns a test for titles such as "HTTPRoute shop/web". */
export function routeTest(text: string): (title: string) => boolean {
  const { namespace: first, name } = parseReceivedKey(text);
  const kind = ROUTE_KIND_NAMES.find((each) => each.toLowerCase() === first.toLowerCase());
  return (title) => {
    const route = parseReceivedKey(parseReceivedTitleKey(title));
    if (route.name !== name) return false;
    return !first || route.namespace === first || (!!kind && title === titleOf({ kind, ...route }));
  };
}

function hostTest(text: string): Test {
  const wanted = text.toLowerCase().replace(/:\d+$/, "");
  if (!/^(\*\.)?[\w.-]+$/.test(wanted))
    throw new BadQuestion(`"${text}" is not a hostname. Give one such as shop.example.com or *.example.com`);
  return ({ host }) => coveringHostnames(host.toLowerCase().replace(/\.?(:\d*)?$/, "")).includes(wanted);
}

function statusTest(text: string): Test {
  if (text === "failed") return (request) => !!failureOf(request);
  if (!/^[1-5](\d\d|xx)$/i.test(text))
    throw new BadQuestion(`"${text}" is not a status. Give one such as 503 or 5xx, or the word failed`);
  const start = text.replace(/xx$/i, "");
  return ({ status }) => status.startsWith(start);
}

function clientTest(text: string): Test {
  const ranges = addressRanges([text]);
  if (ranges.length === 0)
    throw new BadQuestion(`"${text}" is not an address. Give one such as 192.0.2.7 or 10.0.0.0/8`);
  return ({ client }) => !!isIP(client) && within(ranges, client);
}
