apiVersion: v2
name: postern
description: A Kubernetes Gateway API control plane for Envoy
type: application
version: 0.2.0
appVersion: 0.2.0
