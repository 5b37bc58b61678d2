# The best way to run docker-selenium's selenium-grid chart with this scaler, on top of helm-values.yaml.
# It needs KEDA 2.19 or later. With an older KEDA, change the strategy `accurate` below to `custom`.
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
    # Spare Nodes need room: two to four times your parallel tests. The chart's default is 24.
    # maxReplicaCount: 48
  scaledJobOptions:
    # A new or edited ScaledJob leaves the running Jobs alone.
    rollout:
      strategy: gradual
    # From this the chart derives the triggers' includeOngoingSessions.
    scalingStrategy:
      strategy: accurate
    # A Node that fails to start can exit with code 0, so some Jobs of both kinds stay for `kubectl describe`.
    successfulJobsHistoryLimit: 3
    failedJobsHistoryLimit: 3
    jobTargetRef:
      template:
        metadata:
          # These ask Karpenter and the cluster autoscaler not to remove the machine under a test.
          annotations:
            karpenter.sh/do-not-disrupt: "true"
            cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
        spec:
          # An evicted pod has this long to finish its test. The chart's own keys of this name do not
          # reach a Job, which would get 30 s.
          terminationGracePeriodSeconds: 3600

# Only a recorder with `sidecarContainer: true` gets these. Kubernetes starts it once the Node has registered.
videoRecorder:
  # This list replaces any that your release has.
  extraEnvironmentVariables:
    # The default recorder waits for an event from the hub, so it would miss a test that has already begun.
    # It also ends only after a recorded test, so it would keep an unused Job for ever.
    - name: SE_VIDEO_EVENT_DRIVEN
      value: "false"
    # The Node's image listens on the default, 9000.
    - name: VIDEO_READY_PORT
      value: "9001"
  # This stops a recorder that still runs two minutes after its Node has gone.
  livenessProbe:
    exec:
      command: [bash, -c, ": </dev/tcp/127.0.0.1/$SE_NODE_PORT"]
    timeoutSeconds: 10
    periodSeconds: 10
    failureThreshold: 12
    terminationGracePeriodSeconds: 30

# Each entry of crossBrowsers inherits these, so they name no version or platform.
chromeNode: &node
  hpa:
    spareNodes: auto
  # The hooks and the timer of pools/chrome/scaledjob.yaml, which explains them. With the scalingType
  # `deployment`, only preStop does anything.
  lifecycle:
    postStart:
      exec:
        command:
          - sh
          - -c
          - &script |
              [ "$SE_ENABLE_TLS" = true ] && SE_SERVER_PROTOCOL=https
              node=${SE_SERVER_PROTOCOL:-http}://127.0.0.1:${SE_NODE_PORT:-5555}
              secret="X-REGISTRATION-SECRET${SE_REGISTRATION_SECRET:+: }${SE_REGISTRATION_SECRET:-;}"
              ask() { curl -fsk -m 60 --noproxy '*' -H "$secret" "$@"; }
              field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p" | head -n 1; }
              is() { ask "$node/status" | grep -q "$1"; }
              registered='"registered": *true' busy='"sessionId"' draining='"DRAINING"'
              began=$(date +%s)
              within() { [ $(($(date +%s) - began)) -lt "$1" ]; }
              unused() { is "$registered" && ! is "$busy" && ! is "$draining"; }

              # A Job's Node drains after one session, so an empty session ends it. The Node refuses
              # that session while a test's browser is starting, whereas `drain` would kill the test.
              use_up() {
                [ "${SE_DRAIN_AFTER_SESSION_COUNT:-0}" -gt 0 ] || return 0
                browser=$(ask "$node/status" | field browserName)
                wanted="{\"browserName\": \"$browser\", \"se:recordVideo\": false}"
                id=$(ask "$node/se/grid/node/session" -H 'Content-Type: application/json; charset=utf-8' \
                  -d "{\"desiredCapabilities\": $wanted, \"downstreamDialects\": [\"W3C\"], \"metadata\": {}}" |
                  field sessionId)
                [ -z "$id" ] || ask -X DELETE "$node/session/$id"
              }

              case "$0 $1" in
              "await-registration job")
                # `kubectl describe pod` shows this file if the container ends, even if Java ends it.
                echo "The Node did not register with the Grid. Read this pod's log, and check" \
                  "that the hub is up, SE_EVENT_BUS_HOST and SE_REGISTRATION_SECRET." >/dev/termination-log
                until is "$registered"; do
                  within "${SE_NODE_REGISTER_PERIOD:-120}" || exit 1
                  sleep 1
                done
                : >/dev/termination-log ;;
              "end-if-unused job")
                # A Node that drains while its hub is away never exits. Failing makes Kubernetes stop it.
                if is "$draining" && ! is "$busy"; then echo "The Node has drained but not exited."; exit 1; fi
                if unused; then use_up; fi ;;
              "finish-tests "*)
                while [ "$1" = job ] && unused && within 60; do use_up; sleep 1; done
                ask -X POST "$node/se/grid/node/drain"
                while is "$busy"; do sleep 1; done
                # The answer to the test's last command may still be on its way.
                sleep 1 ;;
              esac
              exit 0
          - await-registration
          - &type "{{ $.Values.autoscaling.scalingType }}"
    preStop:
      exec:
        command: [sh, -c, *script, finish-tests, *type]
  livenessProbe:
    enabled: true
    initialDelaySeconds: 60
    periodSeconds: 30
    timeoutSeconds: 200
    exec:
      command: [sh, -c, *script, end-if-unused, *type]
firefoxNode: *node
edgeNode: *node
