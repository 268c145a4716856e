# For `promtool test rules`.
rule_files: [../../infra/prometheus/alerts.yml]
evaluation_interval: 5s

tests:
  - name: ticks that stay late, and not one stall or a few late ticks
    interval: 5s
    input_series:
      - { series: 'roomkeep_room_ticks_total{host="a", instance="a:1"}', values: 0+300x60 }
      - { series: 'roomkeep_room_ticks_total{host="b", instance="b:1"}', values: 0+300x60 }
      - { series: 'roomkeep_room_ticks_total{host="c", instance="c:1"}', values: 0+300x60 }
      - { series: 'roomkeep_room_late_ticks_total{host="a", instance="a:1"}', values: 0+15x60 }
      - { series: 'roomkeep_room_late_ticks_total{host="b", instance="b:1"}', values: 0+1x60 }
      - { series: 'roomkeep_room_late_ticks_total{host="c", instance="c:1"}', values: 0x24 200x35 }
    alert_rule_test:
      - { alertname: TicksLate, eval_time: 1m, exp_alerts: [] }
      - alertname: TicksLate
        eval_time: 2m50s
        exp_alerts:
          - exp_labels: { severity: warning, host: a, instance: 'a:1' }
            exp_annotations: { summary: '5% of ticks on host a are over a tick late' }

  - name: one crash and, later, one hang, and not matches that finish
    interval: 5s
    input_series:
      - { series: 'roomkeep_rooms_ended_total{reason="finished"}', values: 0+1x300 }
      - { series: 'roomkeep_rooms_ended_total{reason="crashed"}', values: 0x12 1x287 }
      - { series: 'roomkeep_rooms_ended_total{reason="hung"}', values: 0x150 1x149 }
    alert_rule_test:
      - { alertname: MatchesCrashing, eval_time: 1m, exp_alerts: [] }
      - alertname: MatchesCrashing
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, reason: crashed }
            exp_annotations: { summary: 'A match ended as crashed in the last ten minutes' }
      - alertname: MatchesCrashing
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: warning, reason: hung }
            exp_annotations: { summary: 'A match ended as hung in the last ten minutes' }
      - { alertname: MatchesCrashing, eval_time: 24m, exp_alerts: [] }

  - name: one full host is no shortage, until the other drains
    interval: 5s
    input_series:
      - { series: 'roomkeep_host_headroom{host="a", instance="a:1"}', values: 0.1x100 }
      - { series: 'roomkeep_host_headroom{host="b", instance="b:1"}', values: 0.9x100 }
      - { series: 'roomkeep_host_draining{host="a", instance="a:1"}', values: 0x100 }
      - { series: 'roomkeep_host_draining{host="b", instance="b:1"}', values: 0x48 1x51 }
    alert_rule_test:
      - { alertname: CapacityNearlyGone, eval_time: 5m, exp_alerts: [] }
      - alertname: CapacityNearlyGone
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'The hosts have 5% of their capacity left' }

  - name: one refusal for lack of capacity, and no other kind
    interval: 5s
    input_series:
      - { series: 'roomkeep_http_refusals_total{code="room_full"}', values: 0+5x60 }
      - { series: 'roomkeep_http_refusals_total{code="no_capacity"}', values: 0x12 1x47 }
    alert_rule_test:
      - { alertname: RoomsRefused, eval_time: 1m, exp_alerts: [] }
      - alertname: RoomsRefused
        eval_time: 90s
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'Players were refused a room for lack of capacity' }
      - { alertname: RoomsRefused, eval_time: 4m, exp_alerts: [] }

  - name: a lease that lapses for a moment, then the last host dies
    interval: 5s
    input_series:
      - { series: 'roomkeep_hosts{state="lapsed"}', values: 0 1 0x9 1x24 }
      - { series: 'roomkeep_hosts{state="live"}', values: 1 0 1x9 0x24 }
    alert_rule_test:
      - { alertname: HostLost, eval_time: 5s, exp_alerts: [] }
      - { alertname: NoHost, eval_time: 5s, exp_alerts: [] }
      - alertname: HostLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'Hosts that vanished without draining: 1' }
      - alertname: NoHost
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'No host is running' }

  - name: one lobby is enough, and the last is missed even when it leaves the DNS
    interval: 5s
    input_series:
      - { series: 'up{job="lobby", instance="a"}', values: 0x24 stale }
      - { series: 'up{job="lobby", instance="b"}', values: 1x24 stale }
    alert_rule_test:
      - { alertname: NoLobby, eval_time: 2m, exp_alerts: [] }
      - alertname: NoLobby
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'No lobby answers' }

  - name: Redis blinks, then is away, then answers but takes no writes
    interval: 5s
    input_series:
      - { series: 'roomkeep_directory_up{host="a", instance="a:1"}', values: 1 0 1x9 0x35 1x36 }
      - { series: 'roomkeep_directory_failures_total{operation="write"}', values: 0x11 1+5x72 }
    alert_rule_test:
      - { alertname: RedisAway, eval_time: 5s, exp_alerts: [] }
      - alertname: RedisAway
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'Nodes that cannot reach Redis: 1' }
      - { alertname: SavesFailing, eval_time: 3m, exp_alerts: [] }
      - { alertname: RedisAway, eval_time: 6m, exp_alerts: [] }
      - alertname: SavesFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'Matches cannot be saved, although Redis answers' }

  - name: a webhook that fails at times, then always
    interval: 5s
    input_series:
      - { series: 'roomkeep_result_deliveries_total{outcome="failed"}', values: 0+1x360 }
      - { series: 'roomkeep_result_deliveries_total{outcome="taken"}', values: 0+1x120 120x239 }
    alert_rule_test:
      - { alertname: ResultsUndelivered, eval_time: 10m, exp_alerts: [] }
      - alertname: ResultsUndelivered
        eval_time: 26m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'The webhook takes no results' }

  - name: results that outlast their rooms, a Redis that fills, and a bad deploy
    interval: 5s
    input_series:
      - { series: 'roomkeep_results_overdue{host="a", instance="a:1"}', values: 0x24 3x35 }
      - { series: 'roomkeep_results_overdue{host="b", instance="b:1"}', values: 0x24 3x35 }
      - { series: 'roomkeep_redis_memory_share{host="a", instance="a:1"}', values: 0.8x24 0.95x35 }
      - { series: 'roomkeep_build_fallbacks_total{host="a", instance="a:1"}', values: 0x24 1x35 }
    alert_rule_test:
      - { alertname: ResultsOverdue, eval_time: 1m, exp_alerts: [] }
      - { alertname: RedisFull, eval_time: 1m, exp_alerts: [] }
      - { alertname: BuildFailing, eval_time: 1m, exp_alerts: [] }
      - alertname: ResultsOverdue
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'Undelivered results that have outlasted their rooms: 3' }
      - alertname: RedisFull
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'Redis uses 95% of its maxmemory' }
      - alertname: BuildFailing
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'A new build of the rules crashed running matches' }

  - name: reports that are refused until a match pauses, beside a host whose reports only pass through, and a failing world
    interval: 5s
    input_series:
      - { series: 'roomkeep_reports_undelivered{instance="a:1"}', values: 0x24 20+20x49 }
      - { series: 'roomkeep_report_deliveries_total{instance="a:1", outcome="failed"}', values: 0x24 1+1x49 }
      - { series: 'roomkeep_reports_undelivered{instance="b:1"}', values: 3x74 }
      - { series: 'roomkeep_report_deliveries_total{instance="b:1", outcome="failed"}', values: 0x74 }
      - { series: 'roomkeep_rooms_backed_up{instance="a:1"}', values: 0x48 1x25 }
      - { series: 'roomkeep_world_failures_total{instance="a:1"}', values: 0x48 1x25 }
    alert_rule_test:
      - { alertname: ReportsUndelivered, eval_time: 3m, exp_alerts: [] }
      - { alertname: MatchesBackedUp, eval_time: 3m, exp_alerts: [] }
      - { alertname: WorldsFailing, eval_time: 3m, exp_alerts: [] }
      - alertname: ReportsUndelivered
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, instance: 'a:1' }
            exp_annotations: { summary: 'The webhook refuses reports, and their players cannot join again' }
      - alertname: MatchesBackedUp
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'Matches that are paused until the webhook takes their reports: 1' }
      - alertname: WorldsFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'The rules of a world crash or hang' }
