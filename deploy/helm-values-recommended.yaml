# The best way to run docker-selenium's selenium-grid chart with this scaler, on top of helm-values.yaml.
# A plain `helm upgrade` deletes the Jobs that are running tests: follow docs/deployment.md.
autoscaling:
  externalScaler:
    enabled: true
    # The name that components/monitoring/resources.yaml looks for.
    nameOverride: selenium-grid-scaler
    # This list replaces any that your release has.
    extraEnv:
      - name: HTTP_ADDRESS
        value: ":9090"
  scaledOptions:
    pollingInterval: 5
    # Spare Nodes need room: set maxReplicaCount, 24 by default, to about twice your parallel tests.
  scaledJobOptions:
    # A new or edited ScaledJob leaves the running Jobs alone.
    rollout:
      strategy: gradual
    # A Job counts as on its way until its Node has registered, so no request gets a second one.
    scalingStrategy:
      strategy: accurate
      pendingPodConditions: [Ready]

chromeNode: &node
  hpa:
    # The chart's blank platform registers as "any", where the Grid runs no request for Linux.
    platformName: linux
    spareNodes: auto
  # The chart's probe asks whether the Node has registered, but only every 10 s. Meanwhile a Node that has
  # taken its test would still count as on its way, and hold back the next test's Job.
  readinessProbe:
    enabled: true
    initialDelaySeconds: 1
    periodSeconds: 1
    failureThreshold: 30
  # No metric can remove a Job, so a Node that is idle after five minutes ends itself: it runs one
  # empty session, and drains as it would after a test. Asking it to drain would kill a test whose
  # browser is just starting. The probe is only a timer, and always passes.
  livenessProbe:
    enabled: true
    initialDelaySeconds: 300
    periodSeconds: 30
    timeoutSeconds: 200
    exec:
      command:
        - sh
        - -c
        - |-
            [ "${SE_DRAIN_AFTER_SESSION_COUNT:-0}" -gt 0 ] || exit 0
            node=${SE_SERVER_PROTOCOL:-http}://127.0.0.1:${SE_NODE_PORT:-5555}
            secret="X-REGISTRATION-SECRET${SE_REGISTRATION_SECRET:+: }${SE_REGISTRATION_SECRET:-;}"
            ask() { curl -sk -m 60 --noproxy '*' -H "$secret" "$@"; }
            field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p" | head -n 1; }
            status=$(ask "$node/status")
            [ -z "$(echo "$status" | field sessionId)" ] || exit 0
            wanted="{\"browserName\": \"$(echo "$status" | field browserName)\", \"se:recordVideo\": false}"
            id=$(ask "$node/se/grid/node/session" -H 'Content-Type: application/json; charset=utf-8' \
              -d "{\"desiredCapabilities\": $wanted, \"downstreamDialects\": [\"W3C\"], \"metadata\": {}}" |
              field sessionId)
            [ -z "$id" ] || ask -X DELETE "$node/session/$id"
            exit 0
firefoxNode: *node
edgeNode: *node
