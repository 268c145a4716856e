# The way in for pages, the API and WebSockets. Set the name, and the secret that has its certificate.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: roomkeep
spec:
  tls:
    - { hosts: [play.example.com], secretName: roomkeep-tls }
  rules:
    - host: play.example.com
      http:
        paths:
          - { path: /metrics, pathType: Prefix, backend: { service: { name: nowhere, port: { name: http } } } }
          - { path: /admin, pathType: Prefix, backend: { service: { name: nowhere, port: { name: http } } } }
          - { path: /api/admin, pathType: Prefix, backend: { service: { name: nowhere, port: { name: http } } } }
          - { path: /internal, pathType: Prefix, backend: { service: { name: nowhere, port: { name: http } } } }
          - { path: /, pathType: Prefix, backend: { service: { name: lobby, port: { name: http } } } }
---
# An Ingress cannot refuse a path, so the operator's paths lead to a service with no pod.
apiVersion: v1
kind: Service
metadata:
  name: nowhere
spec:
  selector: { app.kubernetes.io/name: roomkeep, app.kubernetes.io/component: none }
  ports:
    - { name: http, port: 8080 }
