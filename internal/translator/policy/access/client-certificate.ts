// Translates the access rule `clientCertificate`. The rule only judges what the TLS handshake found. The filter chains
// that ask for the certificates are made in ../../gateway/hostname-chains.ts.
import { mapValues, sumBy } from "es-toolkit";
import { invalid, Problem } from "../../../object/problem.ts";
import { KIB } from "../../budget/budget.ts";
import { patternWeight } from "../../budget/pattern-weight.ts";
import { regexFault } from "../../regex/regex.ts";
import { checkHeaders } from "./headers.ts";
import type { AccessRuleTranslator } from "./rule-translator.ts";

/** Estimates of Envoy's memory: for the rule's script, and for each character of a CA. Routes pay for the filter chains. */
const SCRIPT_BYTES = 15 * KIB;
const BYTES_PER_CHARACTER = 10;

export const CLIENT_CERTIFICATE: AccessRuleTranslator<"clientCertificate"> = {
  translate({ caRef, optional = false, subjectPattern: pattern, errorURL, headers = {} }, context) {
    const { field, metadata } = context;
    const bundle = context.trustBundle(caRef, field.child("caRef"));
    if (bundle instanceof Problem) return bundle;
    const subjectPattern = pattern && `.*(?:${pattern}).*`;
    const fault = pattern && subjectPattern && (regexFault(pattern) ?? regexFault(subjectPattern));
    if (fault) return invalid(field.child("subjectPattern"), `cannot be used: ${fault}. Correct it, in RE2 syntax.`);
    return (
      checkHeaders(field, Object.values(headers)) ?? {
        bundle,
        since: metadata.createdAt,
        optional,
        subjectPattern,
        errorUrl: errorURL,
        headers: mapValues(headers, (name) => name?.toLowerCase()),
      }
    );
  },
  weight: ({ bundle, subjectPattern }) =>
    SCRIPT_BYTES +
    (subjectPattern ? patternWeight(subjectPattern) : 0) +
    BYTES_PER_CHARACTER * sumBy([...bundle.pems], (pem) => pem.length),
  identityHeaders: ({ headers = {} }) => Object.values(headers),
};
