# The class only marks the Nodes, so that a full quota never keeps the hub or the scaler from starting.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: selenium-node
value: 0
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: selenium-nodes
  namespace: selenium
spec:
  hard:
    pods: "30"
  scopeSelector:
    matchExpressions:
      - { scopeName: PriorityClass, operator: In, values: [selenium-node] }
