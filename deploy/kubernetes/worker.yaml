apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  strategy: {type: Recreate}  # a rolling update would wait for a spare GPU
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
        - name: main
          image: nightquill-worker-gpu
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: s3, optional: true}
          env:
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: redis, key: REDIS_WORKER_PASSWORD}}}
            - {name: NIGHTQUILL_REDIS_URL, value: "redis://worker:$(PASSWORD)@redis"}
          resources:
            requests: {cpu: "2", memory: 6Gi}
            limits: {nvidia.com/gpu: 1}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      volumes:
        - {name: data, emptyDir: {}}
