apiVersion: apps/v1
kind: StatefulSet
metadata: {name: redis}
spec:
  serviceName: redis
  selector: {matchLabels: {app: redis}}
  template:
    metadata: {labels: {app: redis}}
    spec:
      containers:
        - name: main
          image: redis:7.4
          command: [sh, /etc/nightquill/redis.sh]
          envFrom: [secretRef: {name: redis}]
          env:
            - {name: REDISCLI_AUTH, value: $(REDIS_PASSWORD)}
          readinessProbe: {exec: {command: [sh, -c, redis-cli ping | grep -qx PONG]}}
          resources: {requests: {cpu: 100m, memory: 256Mi}}
          volumeMounts: [{name: script, mountPath: /etc/nightquill}]
      volumes:
        - {name: script, configMap: {name: redis}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 2Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: redis}
spec:
  selector: {app: redis}
  ports: [port: 6379]
