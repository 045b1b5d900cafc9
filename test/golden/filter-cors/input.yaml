# The CORS filter.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: main }]
  hostnames: [app.test]
  rules:
    - filters:
        - type: CORS
          cors:
            allowOrigins: [https://shop.test, "https://*.shop.test"]
            allowMethods: [GET, PUT]
            allowHeaders: [X-Token]
            exposeHeaders: [X-Total]
            allowCredentials: true
            maxAge: 600
      backendRefs: [{ name: app, port: 80 }]
