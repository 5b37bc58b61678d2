# A Node that relays app tests to one device of an Appium server. It is a Deployment's, since an unused Job
# would need the device to end. For each further device, copy this folder and change the name android-nodes,
# appium:udid and appium:systemPort.
resources: [../../pools/firefox]
labels:
  - pairs: { app: android-nodes }
    includeSelectors: true
patches:
  - target: { kind: ScaledObject }
    patch: |
      - { op: replace, path: /metadata/name, value: android-nodes }
      - { op: replace, path: /spec/scaleTargetRef/name, value: android-nodes }
      # A second replica would use the same device and port, and so end the test of the first.
      - { op: replace, path: /spec/maxReplicaCount, value: 1 }
      - { op: add, path: /spec/triggers/0/metadata/maxNodes, value: "1" }
      - { op: remove, path: /spec/triggers/0/metadata/browserName }
      - { op: add, path: /spec/triggers/0/metadata/platformName, value: android }
  - target: { kind: Deployment }
    patch: |
      - { op: replace, path: /metadata/name, value: android-nodes }
      # For the same reason, an update waits until the old pod has gone.
      - { op: add, path: /spec/strategy, value: { type: Recreate } }
      - { op: replace, path: /spec/template/spec/containers/0/image, value: "selenium/node-base:4.48.0" }
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: android-nodes, namespace: selenium }
      spec:
        template:
          spec:
            containers:
              - name: node
                env:
                  - { name: SE_NODE_RELAY_URL, value: "http://appium.selenium.svc:4723" }
                  - { name: SE_NODE_RELAY_MAX_SESSIONS, value: "1" }
                  - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
                  # The pod's name tells the scaler whose Node it is. A browserName would draw desktop tests.
                  - name: SE_NODE_RELAY_STEREOTYPE
                    value: >-
                      {"platformName": "android", "appium:platformVersion": "14", "se:containerName": "$(POD)",
                      "appium:udid": "emulator-5554", "appium:systemPort": 8200}
