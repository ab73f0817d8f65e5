#!/usr/bin/env bash
# dist.sh VERSION OUT packs an archive for each system. One commit and one Go
# release always give the same bytes. It needs GNU tar, and .build/fr.
set -euo pipefail
version=$1 out=$2
tar=$(command -v gtar || command -v tar)
rm -rf "$out"
mkdir -p "$out"
for target in ${TARGETS:-linux_amd64 linux_arm64 darwin_amd64 darwin_arm64}; do
	name=fr_${version}_$target
	GOOS=${target%_*} GOARCH=${target#*_} make --no-print-directory build VERSION="$version" BINARY="$out/fr"
	integration/install.sh "$out/fr" "$out/$name" .build/fr
	mkdir -p "$out/$name/share/doc/fr"
	cp -R README.md docs "$out/$name/share/doc/fr"
	"$tar" -C "$out" --sort=name --format=ustar --mtime=@315532800 --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX -c "$name" |
		gzip -9n >"$out/$name.tar.gz"
	rm -r "${out:?}/$name" "$out/fr"
done
cd "$out"
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi | tee SHA256SUMS
