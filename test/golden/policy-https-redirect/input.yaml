# Plain HTTP is redirected for the hosts that HTTPS serves.
# Extends: listener-https
apiVersion: postern.dev/v1alpha1
kind: TrafficPolicy
metadata: { name: policy }
spec:
  targetRefs: [{ kind: Gateway, name: main }]
  httpsRedirect: { statusCode: 301 }
