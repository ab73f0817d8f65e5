# External mode: the pod is the isolation. Give it an image with git, fr and the
# project's tools, and the URL of a repository that has fr-job.sh in ci/.
apiVersion: batch/v1
kind: Job
metadata:
  name: fr-test
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: test
          image: registry.example.com/shop/ci:1
          env:
            - {name: REPOSITORY, value: "https://git.example.com/shop.git"}
            - {name: HOME, value: /job}
          workingDir: /job
          command: [sh, -ec]
          args:
            - git clone --depth 1 "$REPOSITORY" app && cd app && sh ci/fr-job.sh external make test
          volumeMounts:
            - {name: job, mountPath: /job}
      volumes:
        - {name: job, emptyDir: {}}
