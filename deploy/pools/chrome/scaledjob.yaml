# The recommended pool: Chrome Nodes that run one test each and then exit. docs/deployment.md explains it.
#
# It needs KEDA 2.19 or later. With an older KEDA, delete the two lines that end in "KEDA 2.19".
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: chrome-nodes
  namespace: selenium
spec:
  pollingInterval: 5
  # Spare Nodes need room: two to four times your parallel tests.
  maxReplicaCount: 24
  # A Node that fails to start can exit with code 0, so some Jobs of both kinds stay for `kubectl describe`.
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  # Without this, any edit of the ScaledJob deletes the Jobs that are running tests.
  rollout:
    strategy: gradual
  # KEDA subtracts only the Jobs whose pods are Pending, so a Job whose Node has gone delays no test.
  scalingStrategy: { strategy: accurate } # KEDA 2.19
  triggers:
    - type: external
      metadata:
        scalerAddress: selenium-grid-scaler.selenium.svc:8080
        browserName: chrome
        spareNodes: auto
        includeOngoingSessions: "false" # KEDA 2.19
  jobTargetRef:
    backoffLimit: 0
    template:
      metadata:
        # These ask Karpenter and the cluster autoscaler not to remove the machine under a test.
        annotations:
          karpenter.sh/do-not-disrupt: "true"
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
      spec:
        restartPolicy: Never
        # An evicted pod has this long to finish its test. So has a sidecar that hangs, unless it limits
        # itself as the one in components/video does.
        terminationGracePeriodSeconds: 3600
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
            # One script serves both hooks and the probe. The words after it say what to do, and that the
            # pod is a Job's.
            lifecycle:
              # The pod stays Pending, and so counts as on its way, until its Node has registered.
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
                    - job
              # An evicted Node takes no new test, and stops when its running test has ended.
              preStop:
                exec:
                  command: [sh, -c, *script, finish-tests, job]
            # No metric can remove a Job, so this timer ends a Node that is still unused after a minute.
            livenessProbe:
              initialDelaySeconds: 60
              periodSeconds: 30
              timeoutSeconds: 200
              exec:
                command: [sh, -c, *script, end-if-unused, job]
            resources:
              requests:
                cpu: "1"
                memory: 2Gi
              # A namespace with a quota on limits refuses a pod that states none.
              limits:
                cpu: "2"
                memory: 4Gi
            volumeMounts:
              - name: shm
                mountPath: /dev/shm
        volumes:
          - name: shm
            emptyDir:
              medium: Memory
