// Records the documents that a command passes over, and the texts that may decide what becomes of requests although
// Postern cannot tell how. `diff` has a doubt if such a text changes.
import { descendants, type Fields, isFields, valueAt } from "../admission/schema.ts";
import type { Placement } from "./layout.ts";
import { MAY_ROUTE, type PassedOver } from "./passed-over.ts";
import type { RenderedDocument } from "./render.ts";

export function noteDocument(rendered: RenderedDocument, passedOver: PassedOver): void {
  const { file, linesAbove, entry, opaque, document, variables } = rendered;
  const { ref, problems, foreignPolicy } = entry.admission;
  const { json } = entry;
  if (!json) return;
  const name = `${file.name}:${linesAbove + entry.line}`;
  if (opaque) passedOver.add(opaque, name);
  else if (!ref && !foreignPolicy && problems.length === 0) passedOver.add("otherObject", name);

  // Such stand-ins are the same for different values.
  const hasMadeUpValue = ref && (variables.some(({ isRetyped }) => isRetyped) || json.includes('"ENC['));
  if ((opaque ?? hasMadeUpValue) && document["kind"] !== "Secret") passedOver.opaqueTexts.set(json, file.name);

  if (document["kind"] !== "HelmRelease") return;
  const values = [...descendants(valueAt(document, "spec", "values"))];
  const routing = values.filter(([path]) => MAY_ROUTE.test(String(path.at(-1))));
  if (routing.length > 0) passedOver.opaqueTexts.set(JSON.stringify([document["metadata"], routing]), file.name);
}

/** Flux takes variables from ConfigMaps and Secrets. One that has the name of an unknown variable as a key may be its source. */
export function noteVariableSources(documents: readonly RenderedDocument[], passedOver: PassedOver): void {
  const unknown = new Set(
    documents
      .filter(({ entry, document }) => entry.admission.ref && !isSource(document))
      .flatMap(({ variables }) => variables.flatMap((each) => each.unknown)),
  );
  for (const { document, entry, file } of unknown.size > 0 ? documents : []) {
    if (!isSource(document)) continue;
    // The rendered document has a stand-in in place of each encrypted value.
    const { data, stringData } = JSON.parse(entry.json ?? "{}") as { data?: object; stringData?: object };
    const values = Object.entries({ ...data, ...stringData }).filter(([name]) => unknown.has(name));
    if (values.length > 0) passedOver.opaqueTexts.set(JSON.stringify(values), file.name);
  }
}

function isSource({ kind }: Fields): boolean {
  return kind === "ConfigMap" || kind === "Secret";
}

const ROUTING_KIND = /Route|Gateway|Policy|Service|Ingress|Listener|Grant|Backend|ProxyConfig/;

/** A build counts only if it has a patch that may reach a kind which affects routing. */
export function noteBuilds({ file, builds }: Placement, passedOver: PassedOver): void {
  for (const { build } of builds) {
    if (!build.changes.some(({ kind }) => !kind || ROUTING_KIND.test(kind))) continue;
    const { resources: _resources, images: _images, ...settings } = isFields(build.settings) ? build.settings : {};
    passedOver.opaqueTexts.set(JSON.stringify(settings), file.name);
    for (const { name, text = "" } of build.patchFiles) passedOver.opaqueTexts.set(text, name);
  }
}
