// Lists other controllers' policies in a cluster, for `check --cluster` and `diff --cluster`. Postern does not watch their
// kinds, so they are read from the API server with the user's own kubeconfig.
import { uniqBy } from "es-toolkit";
import { KubeClient } from "../../kube/client.ts";
import { loadKubeConfig } from "../../kube/config.ts";
import { type ForeignPolicy, foreignPolicyIn } from "../../provider/files/foreign-policy.ts";
import { POSTERN_GROUP } from "../../table/resources.ts";
import type { ReplicaOptions } from "../options.ts";

export interface ClusterPolicies {
  readonly policies: readonly ForeignPolicy[];
  /** Says what could not be looked at. */
  readonly gaps: readonly string[];
}

interface GroupList {
  readonly groups: readonly { name: string; versions: readonly { groupVersion: string }[] }[];
}

interface ResourceList {
  readonly resources: readonly { name: string; kind: string; namespaced: boolean; verbs: readonly string[] }[];
}

/** The Gateway API asks that a policy's kind end in "Policy", so only such kinds are listed. */
export async function readForeignPolicies({ admin, context }: ReplicaOptions): Promise<ClusterPolicies> {
  // `--admin` alone names a Postern on this machine, which need have nothing to do with the current context.
  if (admin !== undefined && context === undefined) return { policies: [], gaps: [] };
  const client = new KubeClient(loadKubeConfig({ context }));
  const unlisted: string[] = [];
  const noting = (what: string) => (): never[] => {
    unlisted.push(what);
    return [];
  };

  async function policiesOfGroup({ name: group, versions }: GroupList["groups"][number]): Promise<ForeignPolicy[]> {
    const ofVersions = versions.map(async ({ groupVersion }) => {
      const { resources } = await client.getPath<ResourceList>(`/apis/${groupVersion}`, "application/json");
      return resources.map((resource) => ({ ...resource, groupVersion }));
    });
    const kinds = (await Promise.all(ofVersions).catch(noting(group)))
      .flat()
      .filter(({ kind, verbs }) => kind.endsWith("Policy") && verbs.includes("list"));
    const lists = uniqBy(kinds, ({ kind }) => kind).map(async ({ name: plural, kind, namespaced, groupVersion }) => {
      const resource = { group, versions: [], kind, plural, namespaced };
      const objects = await client.listAll(resource, groupVersion).catch(noting(`${plural}.${group}`));
      return objects.flatMap((object) => foreignPolicyIn({ ...object, kind }, "") ?? []);
    });
    return (await Promise.all(lists)).flat();
  }

  try {
    const { groups } = await client.getPath<GroupList>("/apis", "application/json");
    const others = groups.filter(
      ({ name }) => name.includes(".") && name !== POSTERN_GROUP && !/\.(x-)?k8s\.io$/.test(name),
    );
    const policies = (await Promise.all(others.map(policiesOfGroup))).flat();
    const gap = `Could not list ${unlisted.sort().join(", ")} in all namespaces, so policies of those kinds are not reported.`;
    return { policies, gaps: unlisted.length > 0 ? [gap] : [] };
  } catch (error) {
    return { policies: [], gaps: [`Could not look for other controllers' policies: ${(error as Error).message}`] };
  } finally {
    client.close();
  }
}
