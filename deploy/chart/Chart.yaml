apiVersion: v2
name: postern
description: A Kubernetes Gateway API control plane for Envoy
type: application
version: 0.1.0
appVersion: 0.1.0
