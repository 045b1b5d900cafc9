-- Runs just before Envoy's gRPC-Web filter. It saves the request's path in metadata and shows that filter the path "/".
-- grpc-web-restore-path.lua puts the path back, and grpc-web.ts says why.

local GRPC_WEB_METADATA = "postern.grpc_web"

function envoy_on_request(handle)
  handle:streamInfo():dynamicMetadata():set(GRPC_WEB_METADATA, "path", handle:headers():get(":path"))
  handle:headers():replace(":path", "/")
end
