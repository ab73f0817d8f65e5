#!/bin/sh
# The smoke test's side in the container: a repository, perhaps an engine, and the example job.
set -eu
mode=$1
export HOME=/root PATH=/job/bin:$PATH

start_inner_engine() {
	awk '$3 ~ /^cgroup/ { print $2 }' /proc/mounts | while read -r point; do mount -o remount,bind,rw "$point"; done
	if [ -e /sys/fs/cgroup/cgroup.controllers ]; then # version 2 lets only an empty group have children
		mkdir /sys/fs/cgroup/init
		xargs -n1 </sys/fs/cgroup/cgroup.procs >/sys/fs/cgroup/init/cgroup.procs 2>/dev/null || true
		sed 's/[^ ]*/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
	fi
	mkdir -p /run /var/run
	export DOCKER_HOST=unix:///run/inner.sock
	dockerd -H "$DOCKER_HOST" --iptables=false --bridge=none --ip-forward=false >/tmp/engine.log 2>&1 &
	for _ in $(seq 300); do
		docker version >/dev/null 2>&1 && break
		sleep 0.2
	done
	docker load --quiet --input /job/base.tar || { tail /tmp/engine.log && exit 1; }
	cp -R /job/manifest /tmp/devcontainercli-root
	touch -t 209901010000 /tmp/devcontainercli-root/*
}

git config --global user.name CI
git config --global user.email ci@example.com
git init --quiet --initial-branch main /tmp/app
cd /tmp/app
echo '{"image": "fr-test-base:1"}' >.devcontainer.json
git add .
git commit --quiet --message first
git switch --quiet --detach # as CI checks out

job() { sh /job/share/doc/fr/docs/examples/fr-job.sh "$mode" "$@"; }
if [ "$mode" = devcontainer ]; then
	start_inner_engine
	fr isolation mark-external # as an earlier job on the same runner may have
	job sh -ec 'test ! -e /job; git commit --quiet --allow-empty --message from-the-job'
	left=$(docker ps -aq)
	test -z "$left"
else
	job sh -ec 'test "$PWD" = /tmp/app; git commit --quiet --allow-empty --message from-the-job'
fi
git log --branches --format=%s | grep -qx from-the-job

status=0
job sh -c 'exit 7' || status=$?
test "$status" = 7
test "$(fr isolation status --format json)" = '[]'
