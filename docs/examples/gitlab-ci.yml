# This expects fr's archive and fr-job.sh in the repository's ci/ folder.
# The job runs as root, so the profile needs "remoteUser": "root".
test:
  image: docker:28-cli
  services: [docker:28-dind]
  variables:
    DOCKER_HOST: tcp://docker:2375
    DOCKER_TLS_CERTDIR: ""
  script:
    - apk add --no-cache git npm
    - npm install --global @devcontainers/cli@0.89.0
    - tar -xzf ci/fr_*_linux_amd64.tar.gz -C /usr/local --strip-components=1
    # The engine mounts paths under HOME, and shares only the builds folder with the job.
    - export HOME="$CI_BUILDS_DIR/fr-home-$CI_JOB_ID" && mkdir -p "$HOME"
    - sh ci/fr-job.sh devcontainer make test
