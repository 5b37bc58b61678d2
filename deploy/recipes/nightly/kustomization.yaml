# Ten Chrome Nodes for a run at 02:00. Apply it beside pools/chrome, which takes over from them.
resources: [../../pools/chrome]
nameSuffix: -nightly
patches:
  - target: { kind: ScaledJob }
    patch: |
      # A cron trigger names a total, so KEDA's default strategy must subtract the running Jobs from it.
      # With `accurate`, KEDA would start ten more whenever the last ten had registered.
      - { op: add, path: /spec/scalingStrategy, value: {} }
      - op: replace
        path: /spec/triggers
        value:
          - type: cron
            metadata: { timezone: Etc/UTC, start: 55 1 * * *, end: 0 2 * * *, desiredReplicas: "10" }
      # A Node waits a quarter of an hour for its test, in case the run is late.
      - op: replace
        path: /spec/jobTargetRef/template/spec/containers/0/livenessProbe/initialDelaySeconds
        value: 900
