# Gives the pods of every ScaledJob a recorder, which uploads each test's video. Needs Kubernetes 1.29.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: ScaledJob }
    patch: |
      # Kubernetes starts this kind of sidecar before the Node, and tells it to stop when the Node has exited.
      - op: add
        path: /spec/jobTargetRef/template/spec/initContainers
        value:
          - name: video
            image: selenium/video:ffmpeg-8.1-20260404
            restartPolicy: Always
            # This kills a recorder that still runs 120 s after it was told to stop. Kubernetes would wait
            # for the pod's grace period, an hour. The 0 means that there is no limit until then.
            command: [timeout, --foreground, --kill-after=120, "0", /opt/bin/entry_point.sh]
            env:
              - { name: DISPLAY_CONTAINER_NAME, value: localhost }
              # This recorder asks the Node for its sessions, so it cannot miss a test that began before it
              # was ready. If the Node has TLS, add SE_SERVER_PROTOCOL with the value https.
              - { name: SE_VIDEO_EVENT_DRIVEN, value: "false" }
              # The Node's image listens on the default, 9000.
              - { name: VIDEO_READY_PORT, value: "9001" }
              - { name: SE_VIDEO_FILE_NAME, value: auto }
              - { name: SE_VIDEO_UPLOAD_ENABLED, value: "true" }
              - { name: SE_VIDEO_INTERNAL_UPLOAD, value: "true" }
              - { name: SE_UPLOAD_DESTINATION_PREFIX, value: "s3://YOUR_BUCKET" }
              - { name: RCLONE_CONFIG_S3_TYPE, value: s3 }
              - { name: RCLONE_CONFIG_S3_ENV_AUTH, value: "true" }
            resources:
              requests: { cpu: 100m, memory: 128Mi }
              limits: { cpu: "1", memory: 1Gi }
