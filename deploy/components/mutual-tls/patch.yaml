apiVersion: apps/v1
kind: Deployment
metadata:
  name: selenium-grid-scaler
  namespace: selenium
spec:
  template:
    spec:
      containers:
        - name: scaler
          env:
            - name: TLS_CERT_FILE
              value: /etc/selenium-grid-scaler/tls/tls.crt
            - name: TLS_KEY_FILE
              value: /etc/selenium-grid-scaler/tls/tls.key
            - name: TLS_CLIENT_CA_FILE
              value: /etc/selenium-grid-scaler/tls/ca.crt
            - name: HTTP_ADDRESS
              value: ":9090"
          # Kubelet's gRPC probe cannot speak TLS.
          readinessProbe:
            grpc: null
            httpGet:
              path: /healthz
              port: 9090
          livenessProbe:
            grpc: null
            httpGet:
              path: /healthz
              port: 9090
          volumeMounts:
            - name: tls
              mountPath: /etc/selenium-grid-scaler/tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: selenium-grid-scaler-server
