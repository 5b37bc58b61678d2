# The scaler and its Service. No image is published: build one, and put its name below (docs/install.md).
apiVersion: apps/v1
kind: Deployment
metadata:
  name: selenium-grid-scaler
  namespace: selenium
  labels:
    app: selenium-grid-scaler
spec:
  selector:
    matchLabels:
      app: selenium-grid-scaler
  template:
    metadata:
      labels:
        app: selenium-grid-scaler
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        # The image names its own user, 65532. OpenShift would refuse a runAsUser here.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: scaler
          image: registry.example.com/selenium-grid-scaler:0.4.0
          # The image's entrypoint, narrowed to the Grid, the scaler's own ports and its certificates.
          command:
            - /bin/deno
            - run
            - --quiet
            - --no-prompt
            - --no-code-cache
            - --v8-flags=--optimize-for-size,--initial-old-space-size=8,--no-concurrent-recompilation,--no-incremental-marking-task,--no-turbofan
            - --config=/app/permissions.json
            - -P
            - --allow-net=$(SE_GRID_ALLOWED_HOSTS),[::]:8080,0.0.0.0:8080,[::]:9090,0.0.0.0:9090,127.0.0.1:9090
            - --allow-read=/etc/selenium-grid-scaler
            - /app/selenium-grid-scaler.js
          env:
            - name: SE_GRID_URL
              value: http://selenium-hub.selenium.svc:4444/graphql
            # Every Grid that triggers may name, here the one above by each of its names in the cluster.
            # No spaces: Deno reads this too.
            - name: SE_GRID_ALLOWED_HOSTS
              value: selenium-hub:4444,selenium-hub.selenium:4444,selenium-hub.selenium.svc:4444,selenium-hub.selenium.svc.cluster.local:4444
            # The status page has no login, so only `kubectl port-forward` reaches it.
            - name: HTTP_ADDRESS
              value: 127.0.0.1:9090
            - name: SE_USERNAME
              value: $(SE_ROUTER_USERNAME)
            - name: SE_PASSWORD
              value: $(SE_ROUTER_PASSWORD)
          # The Grid's Basic credentials come from the last of these that exists.
          envFrom:
            - configMapRef:
                name: selenium-grid-scaler-no-credentials
            # The Secret of docker-selenium's Helm chart, in a release named selenium.
            - secretRef:
                name: selenium-basic-auth-secrets
                optional: true
            - secretRef:
                name: selenium-basic-auth
                optional: true
          ports:
            - name: grpc
              containerPort: 8080
          readinessProbe:
            grpc:
              port: 8080
            initialDelaySeconds: 2
            periodSeconds: 5
          livenessProbe:
            grpc:
              port: 8080
            initialDelaySeconds: 5
            periodSeconds: 15
          # From docs/performance.md. A namespace with a quota on limits refuses a pod without a CPU limit,
          # so there is one, but a low one would delay a round of polls.
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              cpu: "1"
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: selenium-grid-scaler
  namespace: selenium
  labels:
    app: selenium-grid-scaler
spec:
  selector:
    app: selenium-grid-scaler
  ports:
    - name: grpc
      port: 8080
      targetPort: grpc
---
# For a Grid without a password. Kubernetes would otherwise pass the text $(SE_ROUTER_USERNAME) as the name.
apiVersion: v1
kind: ConfigMap
metadata:
  name: selenium-grid-scaler-no-credentials
  namespace: selenium
  labels:
    app: selenium-grid-scaler
data:
  SE_ROUTER_USERNAME: ""
  SE_ROUTER_PASSWORD: ""
