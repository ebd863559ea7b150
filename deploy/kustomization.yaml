# kubectl apply -k deploy. This file is here because kustomize reads no file above its own folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nightquill
resources: [kubernetes/bot.yaml, kubernetes/redis.yaml, kubernetes/worker.yaml]

# Set the two images and the two URLs.
images:
  - {name: nightquill-bot, newName: example/nightquill-bot, newTag: 0.1.0}
  - {name: nightquill-worker-gpu, newName: example/nightquill-worker-gpu, newTag: 0.1.0}
configMapGenerator:
  - name: settings
    literals:
      - NIGHTQUILL_WEBHOOK_URL=https://bot.example.com/telegram
      - NIGHTQUILL_STORE_URL=s3://bucket/nightquill
  - name: redis
    files: [redis.sh, worker.acl]

patches:
  - path: kubernetes/pod.yaml
    target: {kind: Deployment|StatefulSet}
replacements:
  - source:
      kind: ConfigMap
      name: settings
      fieldPath: data.NIGHTQUILL_WEBHOOK_URL
      options: {delimiter: /, index: 2}
    targets:
      - select: {kind: Ingress}
        fieldPaths: [spec.rules.0.host, spec.tls.0.hosts.0]
