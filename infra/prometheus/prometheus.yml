global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: lobby
    dns_sd_configs:
      - { names: [lobbies], type: A, port: 8080, refresh_interval: 5s }

  # A lobby knows every host, even one on another machine or on a port of its own choosing. It adds the label `host`.
  - job_name: host
    http_sd_configs:
      - { url: 'http://lobby:8080/metrics/hosts', refresh_interval: 5s }
