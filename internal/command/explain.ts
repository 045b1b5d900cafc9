// `postern explain`: says what would become of a request. It asks a running Postern, or loads manifest files and
// traces the request itself. Either way, inspect/explain does the tracing.
import type { Explanation } from "../inspect/explain/explain.ts";
import type { Question } from "../inspect/explain/request.ts";
import type { OverClusterOptions } from "./cluster/inputs.ts";
import type { LoadMessages } from "./files/load.ts";

export interface ExplainOptions extends OverClusterOptions {
  /** The files to read. If it is left out, a running Postern is asked. */
  readonly filename?: readonly string[];
}

/**
 * Returns an explanation for each Gateway that would take the request. `onLoaded` gets the errors in the files before
 * the request is traced, since they may be why tracing fails. Each path imports only what it needs, so that the command
 * starts quickly.
 */
export async function explainRequest(
  question: Question,
  options: ExplainOptions,
  onLoaded: (messages: LoadMessages) => void,
): Promise<Explanation[]> {
  const explanations = options.filename
    ? await explainFromFiles(question, options.filename, options, onLoaded)
    : await askReplicas(question, options);
  return explanations.map(withoutDashboardFields);
}

/** The dashboard gets the same explanations, with the objects that it highlights. Those are not part of the command's JSON. */
function withoutDashboardFields(explanation: Explanation): Explanation {
  const outcomes = explanation.outcomes.map((outcome) => {
    if (!outcome.backend) return outcome;
    const { objects: _, ...backend } = outcome.backend;
    return { ...outcome, backend };
  });
  return { ...explanation, outcomes };
}

async function askReplicas(question: Question, options: ExplainOptions): Promise<Explanation[]> {
  const [{ withReplicas }, { askAny }] = await Promise.all([
    import("./cluster/replicas.ts"),
    import("../admin/client.ts"),
  ]);
  return withReplicas(options, async (replicas) => askAny(await replicas.list(), "explain", { ...question }));
}

async function explainFromFiles(
  question: Question,
  paths: readonly string[],
  options: ExplainOptions,
  onLoaded: (messages: LoadMessages) => void,
): Promise<Explanation[]> {
  const [{ readClusterInputs }, { loadFiles, loadMessages }, { explain }] = await Promise.all([
    import("./cluster/inputs.ts"),
    import("./files/load.ts"),
    import("../inspect/explain/explain.ts"),
  ]);
  const clusterInputs = options.cluster ? await readClusterInputs(options) : undefined;
  const loaded = await loadFiles(paths, { ...options, ...clusterInputs });
  onLoaded(loadMessages(loaded));

  return explain(loaded, question).map((explanation) => {
    // `assumed` lists the Secrets that `--assume-secrets` made up. Their certificates are placeholders,
    // so none is shown.
    const isMadeUp = loaded.assumed.includes(explanation.certificate?.secret ?? "");
    return isMadeUp ? { ...explanation, certificate: undefined } : explanation;
  });
}
