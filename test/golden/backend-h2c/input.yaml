# A Service that speaks cleartext HTTP/2.
apiVersion: v1
kind: Service
metadata: { name: app }
spec:
  ports: [{ port: 80, appProtocol: kubernetes.io/h2c }]
