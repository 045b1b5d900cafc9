# An ExternalName Service.
apiVersion: v1
kind: Service
metadata: { name: app }
spec:
  type: ExternalName
  externalName: origin.test
  ports: [{ port: 80 }]
