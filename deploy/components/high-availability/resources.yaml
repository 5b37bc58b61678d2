# KEDA spreads its calls over the addresses that DNS gives it, so each replica needs its own.
apiVersion: v1
kind: Service
metadata:
  name: selenium-grid-scaler-headless
  namespace: selenium
spec:
  clusterIP: None
  selector:
    app: selenium-grid-scaler
  ports:
    - name: grpc
      port: 8080
      targetPort: grpc
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: selenium-grid-scaler
  namespace: selenium
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: selenium-grid-scaler
