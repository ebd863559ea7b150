apiVersion: apps/v1
kind: Deployment
metadata: {name: bot}
spec:
  replicas: 2
  selector: {matchLabels: {app: bot}}
  template:
    metadata: {labels: {app: bot}}
    spec:
      containers:
        - name: main
          image: nightquill-bot
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: bot}
            - secretRef: {name: s3, optional: true}
          env:
            - {name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: redis, key: REDIS_PASSWORD}}}
            - {name: NIGHTQUILL_REDIS_URL, value: "redis://default:$(REDIS_PASSWORD)@redis"}
            - {name: NIGHTQUILL_WEBHOOK_HOST, value: 0.0.0.0}
            - {name: NIGHTQUILL_METRICS_HOST, value: 0.0.0.0}
            - {name: NIGHTQUILL_METRICS_PORT, value: "9090"}
          ports:
            - {name: webhook, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          # The port opens only once Telegram has answered.
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, timeoutSeconds: 3}
          # Keep listening until the ingress has stopped sending here.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
          resources: {requests: {cpu: 500m, memory: 512Mi}}
      volumes:
        - {name: data, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: bot}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: bot}}
---
apiVersion: v1
kind: Service
metadata: {name: bot}
spec:
  selector: {app: bot}
  ports: [{port: 80, targetPort: webhook}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: bot}
spec:
  tls: [{hosts: [from-webhook-url], secretName: tls}]
  rules:
    - host: from-webhook-url
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: bot, port: {number: 80}}}}
