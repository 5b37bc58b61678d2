# A pool of long-lived Firefox Nodes.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: firefox-nodes
  namespace: selenium
spec:
  scaleTargetRef:
    name: firefox-nodes
  pollingInterval: 5
  minReplicaCount: 0
  maxReplicaCount: 24
  # The metric dips while idle Nodes take requests, and for a minute after the Distributor restarts.
  # The cooldown and the window below ride that out.
  cooldownPeriod: 300
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 300
  # While the Grid cannot be read, keep the Nodes that there are. A static fallback would shrink a busy pool.
  fallback:
    failureThreshold: 3
    replicas: 1
    behavior: currentReplicasIfHigher
  # Leave metricType out. With Value, the HPA would multiply the number by the replicas.
  triggers:
    - type: external
      metadata:
        scalerAddress: selenium-grid-scaler.selenium.svc:8080
        browserName: firefox
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: firefox-nodes
  namespace: selenium
  labels:
    # By this label, components/budget tells a Deployment of Nodes from the hub and the scaler.
    app.kubernetes.io/component: selenium-node
spec:
  selector:
    matchLabels:
      app: firefox-nodes
  template:
    metadata:
      labels:
        app: firefox-nodes
    spec:
      # A metric cannot choose which pod goes, so this must be longer than your longest test.
      terminationGracePeriodSeconds: 3600
      containers:
        - name: node
          image: selenium/node-firefox:4.48.0
          env:
            - name: SE_EVENT_BUS_HOST
              value: selenium-hub
            - name: SE_NODE_ENABLE_MANAGED_DOWNLOADS
              value: "true"
          lifecycle:
            # The Node takes no new test, and stops when its running tests have ended. The hook does not wait
            # for the Node to exit, because a Node whose hub is away never does.
            preStop:
              exec:
                command:
                  - sh
                  - -c
                  - |
                      [ "$SE_ENABLE_TLS" = true ] && SE_SERVER_PROTOCOL=https
                      node=${SE_SERVER_PROTOCOL:-http}://127.0.0.1:${SE_NODE_PORT:-5555}
                      secret="X-REGISTRATION-SECRET${SE_REGISTRATION_SECRET:+: }${SE_REGISTRATION_SECRET:-;}"
                      ask() { curl -fsk -m 60 --noproxy '*' -H "$secret" "$@"; }
                      ask -X POST "$node/se/grid/node/drain"
                      while ask "$node/status" | grep -q '"sessionId"'; do sleep 1; done
                      # The answer to the test's last command may still be on its way.
                      sleep 1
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
