// The schema of a header that a TrafficPolicy sets, and of templates: text with values from the request in it.
import { type TString } from "@sinclair/typebox";
import { choice, headerName, record, text, toggle } from "../schema.ts";

const SOURCES = ["ClientAddress", "Host", "Port", "Scheme", "RequestID"] as const;

/** Text in which names in braces stand for values from the request. The translator checks the names. */
export function template(description: string): TString {
  return text(`${description} It is a template, so {Host} or {URI} stands for that value of the request.`, 4096);
}

export const header = record(
  "A header.",
  { name: headerName("Its name.") },
  {
    value: text("Its value.", 4096),
    from: choice("Takes the value from the request instead.", SOURCES),
    template: template("Its value."),
    ifAbsent: toggle("Leaves a header of this name alone if there is one."),
  },
  {
    "(has(self.value) ? 1 : 0) + (has(self.from) ? 1 : 0) + (has(self.template) ? 1 : 0) == 1":
      "set one of value, from and template",
  },
);

/** A header of a request that the proxy makes itself. */
export const templatedHeader = record(
  "A header. It is left out if its value comes out empty.",
  { name: headerName("Its name."), template: { ...template("Its value."), minLength: 0 } },
  {},
);
