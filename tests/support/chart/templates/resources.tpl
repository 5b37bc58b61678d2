apiVersion: apps/v1
kind: Deployment
metadata:
  name: selenium-hub
  labels:
    app.kubernetes.io/instance: {{ .Release.Name }}
spec:
  replicas: 0
  selector:
    matchLabels: { app: hub }
  template:
    metadata:
      labels: { app: hub }
    spec:
      containers:
        - name: hub
          image: selenium/hub
          env:
            - name: SE_NEW_SESSION_THREAD_POOL_SIZE
              value: "{{ .Values.hub.newSessionThreadPoolSize | default (add1 .Values.autoscaling.scaledOptions.maxReplicaCount) }}"
---
{{- $scaler := .Values.autoscaling.externalScaler }}
{{- if $scaler }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $scaler.nameOverride }}
  labels: { app: scaler }
spec:
  replicas: 0
  selector:
    matchLabels: { app: scaler }
  template:
    metadata:
      labels: { app: scaler }
    spec:
      containers:
        - name: scaler
          image: {{ $scaler.imageRegistry }}/{{ $scaler.imageName }}:{{ $scaler.imageTag }}
          ports:
            - containerPort: {{ $scaler.port }}
---
{{- end }}
{{- define "job" }}
jobTargetRef:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 30
      containers:
        - name: node
          image: selenium/node-chrome
          lifecycle: {{ (.Values.chromeNode).lifecycle | default dict | toJson }}
{{- end }}
{{- $options := .Values.autoscaling }}
{{- $spec := mergeOverwrite (include "job" . | fromYaml) $options.scaledOptions $options.scaledJobOptions }}
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: selenium-node-chrome
  labels:
    component.autoscaling: {{ .Release.Name }}
  {{- with $options.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- tpl (toYaml $spec) . | nindent 2 }}
  triggers:
    - type: {{ if $scaler }}{{ $scaler.enabled | ternary "external" "selenium-grid" }}{{ else }}selenium-grid{{ end }}
      metadata:
        scalerAddress: {{ .Values.scalerAddress }}
        url: {{ .Values.gridUrl }}
