// Limits the lists to which many routes of a namespace add, and which are then gone through for many others.
import type { Collection } from "../../collection/collection.ts";
import { derive, type Read } from "../../collection/derive.ts";
import { expand, type Sources } from "../../collection/expand.ts";
import { Index } from "../../collection/index.ts";
import { sum } from "../../collection/sum.ts";
import { keyIn } from "../../ir/gateway.ts";
import { idOf, type Route } from "../routes.ts";
import { byAge } from "./ledger.ts";

export interface ListItem {
  readonly list: string;
  /** Routes that add the same item share its place. */
  readonly item: string;
  readonly size: number;
}

export interface ListLimit<Rule> {
  /** For the total size of one namespace's items in one list. */
  readonly limit: number;
  itemsOf(route: Route<Rule>): readonly ListItem[];
  /** For the status of a route whose items do not fit in that list. */
  messageFor(list: string, namespace: string): string;
}

export class SharedLists<Rule> {
  /** By namespace and list. The items that do not fit count too. */
  readonly sizes: Collection<number>;
  readonly #refusals: Collection<{ readonly route: string; readonly message: string }>;

  constructor(name: string, routes: Sources<Route<Rule>>, { limit, itemsOf, messageFor }: ListLimit<Rule>) {
    const additions = expand(
      `${name}Additions`,
      routes,
      (route) => {
        const items = [...new Map(itemsOf(route).map((each) => [keyIn(each.list, each.item), each])).values()];
        return items.length > 0 ? [{ route: idOf(route), metadata: route.metadata, items }] : [];
      },
      ({ route }) => route,
    );
    const items = expand(
      `${name}Items`,
      [additions],
      ({ metadata, items: own }) => own.map((each) => ({ ...each, list: keyIn(metadata.namespace, each.list) })),
      ({ list, item }) => keyIn(list, item),
    );
    this.sizes = sum(`${name}Sizes`, [items], ({ list, size }) => [[list, size]]);

    const overfull = derive(`${name}Overfull`, this.sizes, (size, _read, key) =>
      size > limit ? key.slice(0, key.indexOf("|")) : undefined,
    );
    const namespaces = expand(`${name}Namespaces`, [overfull], (namespace) => [namespace], String);
    const byNamespace = new Index(additions, ({ metadata }) => metadata.namespace);
    const refused = derive(`${name}Refused`, namespaces, (namespace, read) => {
      const [taken, totals] = [new Set<string>(), new Map<string, number>()];
      return byAge(read.lookup(byNamespace, namespace)).flatMap(({ route, items: own }) => {
        const added = own.filter(({ list, item }) => !taken.has(keyIn(list, item)));
        const grown = new Map<string, number>();
        for (const { list, size } of added) grown.set(list, (grown.get(list) ?? totals.get(list) ?? 0) + size);
        const [full] = [...grown].find(([, total]) => total > limit) ?? [];
        if (full !== undefined) return [{ route, message: messageFor(full, namespace) }];
        for (const [list, total] of grown) totals.set(list, total);
        for (const { list, item } of added) taken.add(keyIn(list, item));
        return [];
      });
    });
    this.#refusals = expand(
      `${name}Refusals`,
      [refused],
      (each) => each,
      ({ route }) => route,
    );
  }

  /** Why the route is refused, if it is. The oldest routes go first. */
  refusalOf(read: Read, route: Route<Rule>): string | undefined {
    return read.get(this.#refusals, idOf(route))?.message;
  }
}
