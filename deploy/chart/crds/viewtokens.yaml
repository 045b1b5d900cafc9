apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: viewtokens.postern.dev
spec:
  group: postern.dev
  names:
    kind: ViewToken
    listKind: ViewTokenList
    plural: viewtokens
    singular: viewtoken
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: Whoever may get a namespace's ViewToken may ask Postern about that namespace. Postern writes it when a command asks.
          properties:
            token:
              type: string
              description: It is valid for at most two minutes, and only Postern accepts it.
