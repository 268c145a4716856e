# Scraping by the Prometheus Operator: kubectl apply -k infra/kubernetes/monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: roomkeep
resources: [pod-monitor.yaml]
