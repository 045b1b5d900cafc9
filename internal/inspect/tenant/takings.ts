// Warns a tenant when one of its routes takes requests from another namespace's, without saying whose.
import { mapValues, uniqBy } from "es-toolkit";
import { Field } from "../../object/field.ts";
import { Problem } from "../../object/problem.ts";
import { titleOf } from "../../object/ref.ts";
import { ANY_HOST, coveringHostnames } from "../../translator/host/hostnames.ts";
import type { Route } from "../../translator/route/routes.ts";
import type { Subject } from "../overview/build.ts";
import { remedyFor, TAKES_REQUESTS, takings } from "../summary/taken-requests.ts";
import type { Scope } from "./scope.ts";
import { listing } from "./view.ts";

/** `subject` has every namespace's routes. */
export function takingProblems(subject: Subject, scope: Scope): Problem[] {
  // Only the routes whose hostnames overlap the tenant's are compared, since each tenant asks for itself.
  const own = new Set(
    Object.values(subject.routes).flatMap((all) =>
      scope.ownIn<Route<unknown>>(all).flatMap(({ hostnames }) => hostnames),
    ),
  );
  const covering = new Set([...own].flatMap(coveringHostnames));
  const overlaps = (hostname: string): boolean =>
    covering.has(hostname) || coveringHostnames(hostname).some((wider) => own.has(wider));
  const routes = mapValues(subject.routes, (all) =>
    listing<Route<unknown>>(all, ({ hostnames }) => hostnames.some(overlaps)),
  ) as Subject["routes"];

  const problems = takings({ ...subject, routes })
    .filter(({ taker }) => scope.owns(taker))
    .map((taking) => {
      const { taker, hostname } = taking;
      const forHostname = hostname !== ANY_HOST && scope.hostnames.has(hostname) ? ` for ${hostname}` : "";
      const message = `It takes requests${forHostname} from a route of another namespace. ${remedyFor(taking)}`;
      return new Problem(Field.of(taker, "spec", "hostnames"), TAKES_REQUESTS, message, "warning");
    });
  return uniqBy(problems, ({ object, message }) => `${titleOf(object)} ${message}`);
}
