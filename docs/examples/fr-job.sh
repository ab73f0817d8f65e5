#!/bin/sh
# Runs one command in an fr workspace of the current commit, and removes the workspace.
#
#   fr-job.sh devcontainer COMMAND...   in the profile's container, on the job's Docker engine
#   fr-job.sh external COMMAND...       in place, since the job is a container already
set -eu
mode=$1
shift
branch=ci/job-$(date +%s)-$$
export FR_NO_AUTO_GC=1 # the job ends before a sweep would

case $mode in
devcontainer)
	rm -f "$(git rev-parse --show-toplevel)/.fr-isolation" # an earlier external job's marker would win
	export FR_ISOLATION_TARGET=devcontainer
	;;
external) fr isolation mark-external ;;
*) echo "usage: $0 devcontainer|external COMMAND..." >&2 && exit 2 ;;
esac

# A job's commit has seldom landed, and nobody comes back for its files.
trap 'fr down "$branch" --force --no-preserve' EXIT
fr up "$branch" --base HEAD --no-fetch
fr exec -b "$branch" -- "$@"
