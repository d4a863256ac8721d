# The image is your own, with `deploy` on its PATH and this folder at /site. The secret holds id_ed25519 and
# known_hosts, and the claim is ReadWriteMany.
apiVersion: batch/v1
kind: Job
metadata:
  name: deploy-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A failed host neither stops the other shards nor repeats its own.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      # On SIGTERM, deploy lets running operations end and writes its report.
      terminationGracePeriodSeconds: 300
      containers:
        - name: deploy
          image: registry.example.com/ops/deploy
          workingDir: /reports
          command: [sh, -ec]
          # Kubernetes counts from 0, and shards from 1.
          args:
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              exec deploy run "$SITE/inventory.lua" --yes --shard "$shard/4" --report "shard-$shard.json"
          env:
            - { name: SITE, value: /site }
          volumeMounts:
            - { name: ssh, mountPath: /root/.ssh, readOnly: true }
            - { name: reports, mountPath: /reports }
      volumes:
        - name: ssh
          secret: { secretName: deploy-ssh, defaultMode: 256 } # 0400
        - name: reports
          persistentVolumeClaim: { claimName: deploy-reports }
