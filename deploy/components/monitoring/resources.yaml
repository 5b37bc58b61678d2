# kube-prometheus-stack takes only the objects whose release label is its own Helm release's name.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: selenium-grid-scaler
  namespace: selenium
  labels:
    release: kube-prometheus-stack
spec:
  jobLabel: app
  selector:
    matchLabels:
      app: selenium-grid-scaler
  podMetricsEndpoints:
    # The Helm chart cannot declare the port of the metrics, so this finds the pod by the one that it has.
    - port: grpc
      relabelings:
        - sourceLabels: [__address__]
          regex: (.+):\d+
          targetLabel: __address__
          replacement: ${1}:9090
      # The namespace label is the ScaledJob's or ScaledObject's, not the scaler's.
      honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: selenium-grid-scaler
  namespace: selenium
  labels:
    release: kube-prometheus-stack
spec:
  groups:
    - name: selenium-grid-scaler
      rules:
        - alert: SeleniumGridScalerDown
          expr: absent(up{job="selenium-grid-scaler"} == 1)
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: No scaler is up, so ScaledJobs have stopped scaling without any Event.
        - alert: SeleniumGridScalerNotCalled
          expr: |
            count(up{job="selenium-grid-scaler"} == 1)
            unless sum(rate(selenium_grid_scaler_calls_total[2m])) > 0
          # A trigger that polls every five minutes must not fire it.
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: KEDA has stopped calling, so nothing scales; check scalerAddress, the NetworkPolicy and KEDA's client certificate.
        # An expired client certificate stops only the ScaledJobs, so other calls may go on.
        - alert: SeleniumGridPoolSilent
          expr: |
            group by (namespace, name) (last_over_time(selenium_grid_scaler_metric[1h]))
            unless group by (namespace, name) (last_over_time(selenium_grid_scaler_metric[10m]))
            and on () sum(rate(selenium_grid_scaler_calls_total{method="GetMetrics",status="OK"}[10m])) > 0
          labels:
            severity: warning
          annotations:
            summary: "KEDA has got no number for {{ $labels.namespace }}/{{ $labels.name }} in 10 minutes; unless it was paused or deleted, see the log of KEDA's operator."
        - alert: SeleniumGridUnreadable
          expr: sum by (grid, cause) (rate(selenium_grid_scaler_grid_failures_total[2m])) > 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: "Queries to {{ $labels.grid }} keep failing ({{ $labels.cause }}); the scaler's log says why."
        - alert: SeleniumGridTriggerRejected
          expr: sum(rate(selenium_grid_scaler_calls_total{status="INVALID_ARGUMENT"}[2m])) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: A trigger's metadata is invalid, so its pool does not scale; the scaler's log names it.
        - alert: SeleniumGridRequestsUnclaimed
          expr: min by (grid) (selenium_grid_scaler_unclaimed_requests) > 0
          # The Grid gives up on a request after five minutes.
          for: 3m
          labels:
            severity: warning
          annotations:
            summary: "No trigger claims {{ $value }} of the requests on {{ $labels.grid }}; run explain."
        # Every scaler instance reports the same pools, so the alerts below never add instances up.
        - alert: SeleniumGridDemandStuck
          # A pool whose Nodes run tests is working through its queue, however long that is.
          expr: |
            min by (namespace, name, metric_name) (selenium_grid_scaler_waiting_seconds) >= 180
            unless on (namespace, name, metric_name)
            max_over_time(selenium_grid_scaler_nodes{state="busy"}[3m]) > 0
          labels:
            severity: warning
          annotations:
            summary: "Requests have waited for minutes for {{ $labels.namespace }}/{{ $labels.name }}, and none of its Nodes runs a test; see the status page."
        - alert: SeleniumGridPoolNotDelivering
          # A pool that has Nodes may only be full, and one that nobody asks for Nodes can wait until somebody does.
          expr: |
            min by (namespace, name) (selenium_grid_scaler_health{state="late"}) == 1
            and on (namespace, name) max_over_time(selenium_grid_scaler_metric[10m]) > 0
            unless on (namespace, name) max_over_time(selenium_grid_scaler_nodes{state=~"busy|idle"}[5m]) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.name }} has been asked for Nodes for 15 minutes and has none, though another pool may be running its tests; look at its pods."
        - alert: SeleniumGridLongWaits
          # A Java client gives up after three minutes. A percentile of fewer than ten tests says little.
          expr: |
            histogram_quantile(0.95, avg by (namespace, name, le) (
              rate(selenium_grid_scaler_queue_wait_seconds_bucket{name!=""}[15m])
            )) > 120
            and max by (namespace, name) (increase(selenium_grid_scaler_queue_wait_seconds_count[15m])) >= 10
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "One in twenty tests on {{ $labels.namespace }}/{{ $labels.name }} has waited {{ $value | humanizeDuration }} or more for its session; see the status page."
        - alert: SeleniumGridNodesIdle
          # A busy pool always has some Nodes between tests. Raise the 2 if a minReplicaCount is higher.
          expr: |
            min by (namespace, name, metric_name) (
              sum without (state) (selenium_grid_scaler_nodes{state=~"idle|draining"})
                - selenium_grid_scaler_spare_nodes
            )
            > clamp_min(max by (namespace, name, metric_name) (selenium_grid_scaler_nodes{state="busy"}) / 2, 2)
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.name }} has had Nodes with nothing to do for 15 minutes, {{ $value }} now; see the status page."
