# The hub that deploy/ expects to find.
apiVersion: apps/v1
kind: Deployment
metadata: { name: selenium-hub }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app: selenium-hub } }
  template:
    metadata: { labels: { app: selenium-hub } }
    spec:
      containers:
        - name: hub
          image: selenium/hub:4.48.0
          readinessProbe:
            httpGet: { path: /status, port: 4444 }
            periodSeconds: 1
            timeoutSeconds: 10
            failureThreshold: 10
---
apiVersion: v1
kind: Service
metadata: { name: selenium-hub }
spec:
  selector: { app: selenium-hub }
  ports:
    - { name: publish, port: 4442 }
    - { name: subscribe, port: 4443 }
    - { name: http, port: 4444 }
