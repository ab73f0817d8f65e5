#!/bin/sh
# The only hook of an agent's push on the host. It uploads Git LFS objects, and runs the repository's own hook in the base checkout.
refs=$(mktemp) || exit
trap 'rm -f "$refs"' EXIT
cat >"$refs"
[ -z "$FR_PUSH_LFS" ] || git lfs pre-push "$@" <"$refs" || exit
[ -n "$FR_PUSH_HOOKS_IN" ] || exit 0
cd "$FR_PUSH_HOOKS_IN" || exit
# shellcheck disable=SC2046
unset $(git rev-parse --local-env-vars)
hook=$(git rev-parse --git-path hooks/pre-push) || exit
[ ! -x "$hook" ] || "$hook" "$@" <"$refs"
