# Create this job when deploy-shards has ended, whether it failed or not.
apiVersion: batch/v1
kind: Job
metadata:
  name: deploy-merge
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: merge
          image: registry.example.com/ops/deploy
          workingDir: /reports
          command: [sh, -ec]
          # A report that stayed would stand in for a shard that the next run loses.
          args:
            - |
              trap 'rm -f shard-*.json' EXIT
              deploy report merge shard-*.json --report report.json
          volumeMounts:
            - { name: reports, mountPath: /reports }
      volumes:
        - name: reports
          persistentVolumeClaim: { claimName: deploy-reports }
