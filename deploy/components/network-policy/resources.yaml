# Calls from KEDA, scrapes from Prometheus, and queries to DNS and the Grid. Change the namespaces to yours.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: selenium-grid-scaler
  namespace: selenium
spec:
  podSelector:
    matchLabels:
      app: selenium-grid-scaler
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: keda
        # A KEDA that docker-selenium's chart has installed runs in this namespace.
        - podSelector:
            matchLabels:
              app: keda-operator
      ports:
        - port: 8080
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: 9090
  egress:
    - to:
        - podSelector: {}
      ports:
        - port: 4444
    - ports:
        - port: 53
          protocol: UDP
        - port: 53
          protocol: TCP
