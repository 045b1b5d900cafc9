-- Runs just after Envoy's gRPC-Web filter, and gives the request back the path that grpc-web-hide-path.lua saved.

local GRPC_WEB_METADATA = "postern.grpc_web"

function envoy_on_request(handle)
  local saved = handle:streamInfo():dynamicMetadata():get(GRPC_WEB_METADATA)
  handle:headers():replace(":path", saved.path)
end
