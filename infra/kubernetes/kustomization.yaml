# A cluster on Kubernetes: kubectl apply -k infra/kubernetes. See docs/kubernetes.md for what to set first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: roomkeep
resources: [builds.yaml, lobby.yaml, host.yaml, node-reader.yaml, ingress.yaml]

# Where you pushed the image that infra/Dockerfile builds.
images:
  - { name: roomkeep, newName: registry.example.com/roomkeep, newTag: '0.1.0' }

configMapGenerator:
  - name: settings
    literals:
      - ROOMKEEP_DRAIN_TIMEOUT=30
  - name: public-address
    files: [public-address.mjs]
