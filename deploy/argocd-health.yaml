# Makes Argo CD show an HTTPRoute as Degraded when some of its rules were refused, too.
#   kubectl --namespace argocd patch configmap argocd-cm --type merge --patch-file deploy/argocd-health.yaml
data:
  resource.customizations.health.gateway.networking.k8s.io_HTTPRoute: |
    local faulty = { Accepted = "False", ResolvedRefs = "False", PartiallyInvalid = "True" }
    local accepted, stale = false, false
    for _, parent in ipairs(obj.status and obj.status.parents or {}) do
      for _, condition in ipairs(parent.conditions or {}) do
        if condition.observedGeneration and condition.observedGeneration ~= obj.metadata.generation then
          stale = true
        elseif faulty[condition.type] == condition.status then
          return { status = "Degraded", message = condition.message }
        elseif condition.type == "Accepted" and condition.status == "True" then
          accepted = true
        end
      end
    end
    if accepted and not stale then
      return { status = "Healthy", message = "Every parent has accepted every rule." }
    end
    return { status = "Progressing", message = "Waiting for the controller." }
