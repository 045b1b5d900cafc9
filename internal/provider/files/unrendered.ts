// Refuses an object that still has a value which a deployment tool was to replace: one that SOPS encrypted, or a
// variable such as `${API_KEY}` in a Secret. Served as it is, that text would be a password that anyone can read.
import type { FieldPath } from "../../object/field.ts";
import type { Admission } from "./admission/admit.ts";
import { descendants, type Fields, textAt } from "./admission/schema.ts";
import { type ManifestProblem, manifestProblem } from "./file-problem.ts";

/** Flux leaves alone an object that has this annotation or label with the value "disabled". */
const SUBSTITUTE = "kustomize.toolkit.fluxcd.io/substitute";

const ENCRYPTED = /^ENC\[AES256_GCM,/;

/** Only a name in capitals counts, so that a password seldom does. `$${` is Flux's escape. */
const VARIABLE = /(?<!\$)\$\{[A-Z_][A-Z\d_]*[^\w]|<(path|secret):[^<>]+>/;

const IS_ENCRYPTED = "is encrypted; decrypt the file first, as with `sops decrypt`";
const HAS_VARIABLE = `has a variable; replace it first, as with \`flux envsubst\`, or annotate the object with "${SUBSTITUTE}: disabled" if the text is meant`;

export function isEncrypted(value: unknown): boolean {
  return typeof value === "string" && ENCRYPTED.test(value);
}

export function allowsVariables(document: Fields): boolean {
  return ["annotations", "labels"].every((field) => textAt(document, "metadata", field, SUBSTITUTE) !== "disabled");
}

/** Returns the admission of a document, or a refusal in its place if some of the document's values are not real. */
export function refuseUnrendered(document: Fields, admission: Admission): Admission {
  const { ref, problems, unknownFields } = admission;
  if (!ref) return admission;
  const problemAt = (path: FieldPath, message: string): ManifestProblem =>
    manifestProblem(path, "Unrendered", message, ref);
  // Whatever else seems wrong with such a document follows from its encryption.
  if (isEncrypted(textAt(document, "sops", "mac")))
    return { ref, unknownFields, problems: [problemAt([], IS_ENCRYPTED)] };
  if (problems.length > 0) return admission;

  const found: ManifestProblem[] = [];
  for (const [path, value] of descendants({ spec: document["spec"], stringData: document["stringData"] })) {
    if (typeof value !== "string") continue;
    if (isEncrypted(value)) found.push(problemAt(path, IS_ENCRYPTED));
    else if (path[0] === "stringData" && VARIABLE.test(value) && allowsVariables(document))
      found.push(problemAt(path, HAS_VARIABLE));
  }
  return found.length > 0 ? { ref, problems: found } : admission;
}
