# A pool of Chrome Nodes that run one session each and then exit.
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: selenium-node-chrome
  namespace: selenium
spec:
  pollingInterval: 20
  maxReplicaCount: 24
  successfulJobsHistoryLimit: 0
  failedJobsHistoryLimit: 3
  # Without this, any edit of the ScaledJob deletes the Jobs that are running tests.
  rollout:
    strategy: gradual
  # There is no scalingStrategy: the default one starts no Job twice, and some KEDA releases reject its name.
  triggers:
    - type: external
      metadata:
        scalerAddress: selenium-grid-scaler.selenium.svc:8080
        browserName: chrome
        platformName: linux
        # This is Chrome's default pool, so it also takes requests that name no platform, or the version "stable".
        requestMatching: grid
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
              # The stereotype must say what the trigger says.
              - name: SE_NODE_BROWSER_VERSION
                value: ""
              - name: SE_NODE_PLATFORM_NAME
                value: linux
              - name: SE_NODE_ENABLE_MANAGED_DOWNLOADS
                value: "true"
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
