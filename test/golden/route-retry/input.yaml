# A rule's retries.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - retry: { attempts: 3, backoff: 100ms, codes: [502, 503] }
      backendRefs: [{ name: app, port: 80 }]
