#!/bin/sh
# build.sh OUT VERSION builds fr for $GOOS and $GOARCH. It first builds the programs that fr carries, and has the compiler embed the results
# without their being written into the checkout: the proxy, for the engine's Linux and for that system, and the helper, for any pod.
set -eu
mkdir -p "$(dirname "$1")"
out=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
builds=$(mktemp -d)
trap 'rm -rf "$builds"' EXIT
for system in $(printf '%s\n' linux "$(go env GOOS)" | uniq); do
	GOOS=$system go build -trimpath -buildvcs=false -ldflags '-s -w' -o "$builds/$system" ./cmd/fr-proxy
done
for processor in amd64 arm64; do
	GOOS=linux GOARCH=$processor go build -trimpath -buildvcs=false -ldflags '-s -w' -o "$builds/pod-$processor" ./cmd/fr-pod
done
cksum <"$builds/pod-amd64" | tr -d '\n' | tr ' ' - >"$builds/pod-id"
entries=
for file in "$builds"/*; do
	entries="$entries${entries:+,} \"cmd/internal/program/builds/${file##*/}\": \"$file\""
done
echo "{\"Replace\": {$entries}}" >"$builds/overlay.json"
go build -overlay "$builds/overlay.json" -trimpath -buildvcs=false -ldflags "-s -w -X fr/cmd/internal/cli.version=$2" -o "$out" ./cmd/fr
