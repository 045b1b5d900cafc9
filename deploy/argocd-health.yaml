# Argo CD's health checks for routes and TrafficPolicies. See docs/monitoring.md.
#   kubectl --namespace argocd patch configmap argocd-cm --type merge --patch-file deploy/argocd-health.yaml
data:
  resource.customizations.health.postern.dev_TrafficPolicy: &check |
    local faulty = { Accepted = "False", ResolvedRefs = "False", PartiallyInvalid = "True" }
    local function isFault(condition)
      return faulty[condition.type] == condition.status
        or (condition.type == "postern.dev/TrafficPolicyAffected" and condition.reason == "PolicyInvalid")
        or (condition.type == "postern.dev/Overruled" and condition.reason ~= "NewerRuleIsKeptOut")
    end

    local status = obj.status or {}
    local accepted, waiting = false, nil
    for _, entry in ipairs(status.parents or status.ancestors or {}) do
      for _, condition in ipairs(entry.conditions or {}) do
        if condition.observedGeneration and condition.observedGeneration ~= obj.metadata.generation then
          -- Another controller may be gone, and then its entry stays behind for ever.
          if entry.controllerName == "postern.dev/gateway-controller" then
            waiting = "Waiting for Postern to see the last change."
          end
        elseif condition.type == "Accepted" and condition.status == "True" then
          accepted = true
        elseif condition.type == "Accepted" and (condition.status == "Unknown" or condition.reason == "Pending") then
          waiting = condition.message or "Pending."
        elseif isFault(condition) then
          return { status = "Degraded", message = condition.message }
        end
      end
    end
    if accepted and not waiting then
      return { status = "Healthy", message = "Accepted in full." }
    end
    return { status = "Progressing", message = waiting or "Waiting for a controller." }
  resource.customizations.health.gateway.networking.k8s.io_HTTPRoute: *check
  resource.customizations.health.gateway.networking.k8s.io_GRPCRoute: *check
  resource.customizations.health.gateway.networking.k8s.io_TLSRoute: *check
  resource.customizations.health.gateway.networking.k8s.io_TCPRoute: *check
  resource.customizations.health.gateway.networking.k8s.io_UDPRoute: *check
