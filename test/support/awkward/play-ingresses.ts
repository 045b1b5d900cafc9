// Plays scenes of Ingresses to a real Envoy. Each annotation and each key of the ConfigMap has its turn in every few scenes.
import { keyOf } from "../../../internal/object/ref.ts";
import { CLOSED } from "../../../internal/translator/ingress/findings.ts";
import type { XdsProtocol } from "../../../internal/xds/encode/bootstrap.ts";
import { ingress, ingressRule } from "../ingresses.ts";
import type { Manifest } from "../manifests.ts";
import { defaulted, putObject } from "../pipeline.ts";
import { host, reach } from "../traffic.ts";
import { ANNOTATION_TABLE, CONFIG_TABLE } from "./annotations.ts";
import { awkwardController, awkwardIngress, headerMaps } from "./ingresses.ts";
import { visit } from "./play.ts";
import { Random } from "./random.ts";
import { startRig } from "./rig.ts";
import { soundObjects } from "./scene.ts";

/** It takes this many scenes for each annotation and each key to have had its turn. */
export const SCENES_PER_ROUND = 6;

const BYSTANDER = "ingress-bystander.example";

/** One Ingress for each annotation whose turn it is, and then the controller's objects. */
export function ingressScene(seed: string, index: number, spare: Parameters<typeof awkwardController>[2]) {
  const random = new Random(seed);
  const inTurn = (table: object) => Object.keys(table).filter((_, at) => (at + index) % SCENES_PER_ROUND === 0);
  const ingresses = inTurn(ANNOTATION_TABLE).map((name) => awkwardIngress(random, name, name));
  const keys = new Set([...inTurn(CONFIG_TABLE), ...random.some(4, () => random.pick(Object.keys(CONFIG_TABLE)))]);
  return { tenants: [...headerMaps(random), ...ingresses], operator: awkwardController(random, [...keys], spare) };
}

export interface IngressOutcome {
  /** Each names the seed of its scene. */
  readonly faults: string[];
  readonly requests: number;
  readonly ingresses: number;
  /** How many of them had nothing closed. */
  readonly open: number;
}

export async function playIngresses(seeds: readonly string[], protocol: XdsProtocol): Promise<IngressOutcome> {
  const outcome = { faults: [] as string[], requests: 0, ingresses: 0, open: 0 };
  let rig = await startRig(protocol);

  function put(objects: readonly Manifest[]): void {
    for (const each of objects) putObject(rig.pipeline.provider, defaulted(each));
    rig.pipeline.graph.flush();
  }

  /** Over HTTPS, where the bystander's route is served too, no client must be asked for a certificate or sent elsewhere. */
  async function harmToBystander(): Promise<string[]> {
    const answers = [
      await reach(rig.ports.HTTP, "/", host(BYSTANDER)),
      await reach(rig.ports.HTTPS, "/", { ...host(BYSTANDER), servername: BYSTANDER }),
    ];
    return answers.every((answer) => answer === "backend") ? [] : [`The bystander's Ingress gave ${answers}`];
  }

  async function playScene(seed: string, index: number): Promise<string[]> {
    const { pipeline, ports, spare, backend, settle } = rig;
    const { tenants, operator } = ingressScene(seed, index, spare);
    // That policy allows one request a second over HTTPS, which would refuse the bystander on a fast machine.
    const sound = soundObjects(ports, backend).filter(({ metadata }) => metadata.name !== "user-wide");
    put([...sound, ingress("bystander", [ingressRule(BYSTANDER, { "/": "backend" })])]);
    // The last scene's ConfigMap may have kept the bystanders out.
    const found = [...(await settle(false)), ...(await settle())];

    put(tenants);
    found.push(...(await settle()), ...(await harmToBystander()));
    if (found.length > 0) return found;
    for (const { metadata } of tenants.filter(({ kind }) => kind === "Ingress")) {
      const { problems = [] } = pipeline.statuses.Ingress.get(keyOf(metadata))!;
      outcome.ingresses++;
      if (!problems.some(({ reason }) => reason === CLOSED)) outcome.open++;
    }
    outcome.requests += await visit(pipeline, ports.HTTP, 100);
    found.push(...(await settle()), ...(await harmToBystander()));

    put(operator);
    found.push(...(await settle(false)));
    if (found.length > 0) return found;
    outcome.requests += await visit(pipeline, ports.HTTP, 100);
    found.push(...(await settle(false)));
    pipeline.change([], tenants);
    return found;
  }

  try {
    for (const [index, seed] of seeds.entries()) {
      const found = await playScene(seed, index);
      if (found.length === 0) continue;
      outcome.faults.push(`${seed}: ${[...new Set(found)].join("\n").slice(0, 2000)}`);
      await rig.stop();
      rig = await startRig(protocol);
    }
  } finally {
    await rig.stop();
  }
  return outcome;
}
