# Gives each series the labels that the dashboards and alerts use: `job` is lobby or host, and `host` is the pod.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: roomkeep
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: roomkeep }
  jobLabel: app.kubernetes.io/component
  podMetricsEndpoints:
    - port: http
      path: /metrics
      interval: 10s
      relabelings:
        - { sourceLabels: [__meta_kubernetes_pod_name], regex: (host-.*), targetLabel: host }
