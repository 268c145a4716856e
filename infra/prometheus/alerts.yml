# docs/operating.md says what to do about each.
groups:
  - name: roomkeep
    rules:
      - alert: TicksLate
        expr: >
          sum by (host, instance) (rate(roomkeep_room_late_ticks_total[1m]))
          / sum by (host, instance) (rate(roomkeep_room_ticks_total[1m])) > 0.01
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of ticks on host {{ $labels.host }} are over a tick late'

      - alert: MatchesCrashing
        expr: sum by (reason) (increase(roomkeep_rooms_ended_total{reason=~"crashed|hung"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: 'A match ended as {{ $labels.reason }} in the last ten minutes'

      - alert: CapacityNearlyGone
        expr: avg(roomkeep_host_headroom * (1 - roomkeep_host_draining)) < 0.15
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: 'The hosts have {{ $value | humanizePercentage }} of their capacity left'

      - alert: RoomsRefused
        expr: sum(increase(roomkeep_http_refusals_total{code="no_capacity"}[2m])) > 0
        labels: { severity: critical }
        annotations:
          summary: Players were refused a room for lack of capacity

      - alert: HostLost
        expr: max(roomkeep_hosts{state="lapsed"}) > 0
        # After Redis has been away, every lease has lapsed for a moment.
        for: 15s
        labels: { severity: warning }
        annotations:
          summary: 'Hosts that vanished without draining: {{ $value }}'

      - alert: NoHost
        expr: max(roomkeep_hosts{state="live"}) == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: No host is running

      - alert: NoLobby
        expr: absent(up{job="lobby"} == 1)
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: No lobby answers

      - alert: RedisAway
        expr: count(roomkeep_directory_up == 0) > 0
        for: 15s
        labels: { severity: critical }
        annotations:
          summary: 'Nodes that cannot reach Redis: {{ $value }}'

      - alert: SavesFailing
        expr: >
          sum(rate(roomkeep_directory_failures_total{operation="write"}[30s])) > 0
          unless on () roomkeep_directory_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Matches cannot be saved, although Redis answers

      - alert: ResultsUndelivered
        expr: >
          sum(increase(roomkeep_result_deliveries_total{outcome="failed"}[10m])) > 0
          unless sum(increase(roomkeep_result_deliveries_total{outcome="taken"}[10m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The webhook takes no results

      - alert: ReportsUndelivered
        expr: >
          min_over_time(roomkeep_reports_undelivered[2m]) > 0
          and on (instance) increase(roomkeep_report_deliveries_total{outcome="failed"}[2m]) > 0
        labels: { severity: warning }
        annotations:
          summary: The webhook refuses reports, and their players cannot join again

      - alert: MatchesBackedUp
        expr: sum(roomkeep_rooms_backed_up) > 0
        labels: { severity: critical }
        annotations:
          summary: 'Matches that are paused until the webhook takes their reports: {{ $value }}'

      - alert: WorldsFailing
        expr: sum(increase(roomkeep_world_failures_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The rules of a world crash or hang

      - alert: ResultsOverdue
        expr: max(roomkeep_results_overdue) > 0
        labels: { severity: critical }
        annotations:
          summary: 'Undelivered results that have outlasted their rooms: {{ $value }}'

      - alert: RedisFull
        expr: max(roomkeep_redis_memory_share) > 0.9
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: 'Redis uses {{ $value | humanizePercentage }} of its maxmemory'

      - alert: BuildFailing
        expr: sum(increase(roomkeep_build_fallbacks_total[10m])) > 0
        labels: { severity: critical }
        annotations:
          summary: A new build of the rules crashed running matches
