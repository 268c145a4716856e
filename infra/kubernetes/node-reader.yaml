# Lets a host's first container read the addresses of its node.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: node-reader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: roomkeep-node-reader
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: roomkeep-node-reader
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: roomkeep-node-reader }
subjects:
  - { kind: ServiceAccount, name: node-reader }
