apiVersion: 1
providers:
  - name: Roomkeep
    type: file
    options:
      path: /etc/grafana/dashboards
