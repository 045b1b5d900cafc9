// The label that marks the pods of a Gateway's Envoy proxies. The code that generates those pods sets it, and the code
// that reads EndpointSlices looks for it.

/** The label on a Gateway's pods and on their Service. Kubernetes copies it from the Service to its EndpointSlices. */
export const PROXY_LABEL = "postern.dev/proxy";
