// Decides what each card in the dashboard's graph says besides its name: one line of facts, and a tag such as the
// settings of the policies on it.
import { hasProblems, type Overview, type ProxyItem } from "../inspect/overview/model.ts";
import { count, describeBackend, describeListener, describeRulesNamed } from "../inspect/overview/wording.ts";
import type { CardContent } from "./card.tsx";
import type { View } from "./view.ts";

/** Returns the contents of the cards in each column of the view. */
export function cardContents({ policies, proxies }: Overview, view: View): Record<keyof View, CardContent[]> {
  const tagOf = (id: string): string | undefined => {
    // A policy with a problem may not apply as it is written. A route's details say what does.
    const settings = new Set(
      policies
        .filter((policy) => policy.targets.includes(id) && !hasProblems(policy))
        .flatMap((policy) =>
          policy.settings.map((setting) => setting + describeRulesNamed(policy, id).replace(",", " on")),
        ),
    );
    return settings.size > 0 ? `+ ${[...settings].join(", ")}` : undefined;
  };
  return {
    gateways: view.gateways.map((item) => {
      const ownProxies = proxies.filter(({ gateway }) => gateway === item.id);
      const proxyCount = ownProxies.length > 0 ? [describeProxies(ownProxies)] : [];
      return { item, tag: tagOf(item.id), fact: [item.addresses[0] ?? "no address", ...proxyCount].join(", ") };
    }),
    listeners: view.listeners.map((item) => ({
      item,
      tag: item.state === "ready" ? tagOf(item.id) : item.state,
      fact: describeListener(item),
    })),
    routes: view.routes.map((item) => ({
      item,
      tag: tagOf(item.id),
      fact:
        item.listeners.length === 0 ? "not attached" : item.hostnames.join(", ") || count(item.rules.length, "rule"),
    })),
    backends: view.backends.map((item) => ({
      item,
      tag: tagOf(item.id),
      fact: describeBackend(item),
      isAbsent: item.state !== "resolved",
    })),
  };
}

/** Returns "3 proxies", or "2 of 3 proxies" if one has a problem. */
function describeProxies(proxies: readonly ProxyItem[]): string {
  const healthy = proxies.filter((proxy) => !hasProblems(proxy)).length;
  const total = count(proxies.length, "proxy");
  return healthy < proxies.length ? `${healthy} of ${total}` : total;
}
