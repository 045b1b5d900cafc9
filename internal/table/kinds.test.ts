import { expect, test } from "vitest";
import { apiVersionsOf } from "../kube/object.ts";
import { TYPES } from "../provider/files/admission/types.ts";
import { KIND_NAMES, KINDS } from "./kinds.ts";

test("no two kinds share a collection of the table", () => {
  const names = [...KIND_NAMES.map((name) => KINDS[name].collection), "pods", "issuers"];
  expect([...new Set(names)]).toEqual(names);
});

// Files need no CRDs, so file mode does not read them.
const READ_FROM_FILES = KIND_NAMES.filter((name) => name !== "CustomResourceDefinition");

test.each(READ_FROM_FILES)("file mode has a schema for %s (provider/files/admission)", (name) => {
  const [preferred] = apiVersionsOf(KINDS[name]);
  const type = TYPES.find(({ kind, apiVersion }) => kind === name && apiVersion === preferred);
  expect(type?.namespaced).toBe(KINDS[name].namespaced);
});
