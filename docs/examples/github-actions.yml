# The runner has Docker and Node.js. This expects fr's archive and fr-job.sh in the repository's ci/ folder.
name: test
on: [push]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: npm install --global @devcontainers/cli@0.89.0
      - run: sudo tar -xzf ci/fr_*_linux_amd64.tar.gz -C /usr/local --strip-components=1
      - run: sh ci/fr-job.sh devcontainer make test
