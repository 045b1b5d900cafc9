import { expect, test } from "vitest";
import { ROUTE_KIND_NAMES } from "../../object/ref.ts";
import { ROUTE_SOURCES } from "./sources.ts";

test("every kind of route has one source, and every source is a kind of route", () => {
  const kinds = [...ROUTE_SOURCES.http, ...ROUTE_SOURCES.streams].map(({ kind }) => kind);
  expect(kinds.toSorted()).toEqual(ROUTE_KIND_NAMES.toSorted());
});
