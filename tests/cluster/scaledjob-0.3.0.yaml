# The example of release 0.3.0, which users have copied. It has the default strategy and no hooks.
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: chrome-nodes
  namespace: selenium
spec:
  pollingInterval: 5
  # Spare Nodes need room: about twice your parallel tests.
  maxReplicaCount: 24
  successfulJobsHistoryLimit: 0
  failedJobsHistoryLimit: 3
  # Without this, any edit of the ScaledJob deletes the Jobs that are running tests.
  rollout:
    strategy: gradual
  triggers:
    - type: external
      metadata:
        scalerAddress: selenium-grid-scaler.selenium.svc:8080
        browserName: chrome
        spareNodes: auto
  jobTargetRef:
    backoffLimit: 0
    template:
      spec:
        restartPolicy: Never
        terminationGracePeriodSeconds: 30
        containers:
          - name: node
            image: selenium/node-chrome:4.48.0
            env:
              - name: SE_EVENT_BUS_HOST
                value: selenium-hub
              - name: SE_DRAIN_AFTER_SESSION_COUNT
                value: "1"
              - name: SE_NODE_ENABLE_MANAGED_DOWNLOADS
                value: "true"
            # No metric can remove a Job, so a Node that is idle after a minute ends itself: it runs one
            # empty session, and drains as it would after a test. Asking it to drain would kill a test whose
            # browser is just starting. The probe is only a timer, and always passes.
            livenessProbe:
              initialDelaySeconds: 60
              periodSeconds: 30
              timeoutSeconds: 200
              exec:
                command:
                  - sh
                  - -c
                  - |-
                      [ "${SE_DRAIN_AFTER_SESSION_COUNT:-0}" -gt 0 ] || exit 0
                      [ "$SE_ENABLE_TLS" = true ] && SE_SERVER_PROTOCOL=https
                      node=${SE_SERVER_PROTOCOL:-http}://127.0.0.1:${SE_NODE_PORT:-5555}
                      secret="X-REGISTRATION-SECRET${SE_REGISTRATION_SECRET:+: }${SE_REGISTRATION_SECRET:-;}"
                      ask() { curl -fsk -m 60 --noproxy '*' -H "$secret" "$@"; }
                      field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p" | head -n 1; }
                      status=$(ask "$node/status")
                      echo "$status" | grep -q '"registered": *true' || exit 0
                      [ -z "$(echo "$status" | field sessionId)" ] || exit 0
                      wanted="{\"browserName\": \"$(echo "$status" | field browserName)\", \"se:recordVideo\": false}"
                      id=$(ask "$node/se/grid/node/session" -H 'Content-Type: application/json; charset=utf-8' \
                        -d "{\"desiredCapabilities\": $wanted, \"downstreamDialects\": [\"W3C\"], \"metadata\": {}}" |
                        field sessionId)
                      [ -z "$id" ] || ask -X DELETE "$node/session/$id"
                      exit 0
            resources:
              requests:
                cpu: "1"
                memory: 2Gi
            volumeMounts:
              - name: shm
                mountPath: /dev/shm
        volumes:
          - name: shm
            emptyDir:
              medium: Memory
