# life.sh USER takes a workspace of the repository at hand through its whole life, and fails at the first step that goes wrong.
# Its default profile must run commands as USER, and its postCreateCommand must write $TOKEN to the ignored file out/created.
set -eux
user=$1 tree=$WORKTREES/app/w
inside() { fr isolation exec --branch w -- sh -ec "$1"; }
as_root() { $CLIENT exec --user 0 --workdir /workspaces/app "$(fr isolation status --branch w --jq '.[0].container_name')" sh -ec "$1"; }
state() { fr isolation status --branch w --jq '.[0].container'; }
exits() {
	code=0
	(shift && "$@") || code=$?
	test "$code" = "$1"
}

(umask 077 && mkdir -p "$HOME/.config/fr/secrets/app" && echo TOKEN=s3cret-value >"$HOME/.config/fr/secrets/app/dev.env")
fr doctor
fr isolation up --branch w --yes
test "$(state)" = running
test "$(fr isolation status --branch w --jq '.[0].engine')" = "$CLIENT"
test "$(inside whoami)" = "$user"
test "$(cat "$tree/out/created")" = s3cret-value
test -O "$tree/out/created"
test "$(inside 'echo $TOKEN')" = s3cret-value

# Streams, exit codes and signals.
test "$(echo piped | inside cat)" = piped
for code in 1 125 255; do exits "$code" inside "exit $code"; done
exits 127 fr isolation exec --branch w -- no-such-program
fr isolation exec --branch w -- sh -c 'trap "exit 7" TERM; touch out/waiting; sleep 60 & wait' &
until [ -e "$tree/out/waiting" ]; do kill -0 $! && sleep 0.1; done
kill $!
wait $! || code=$?
test "$code" = 7

# Each side can change and delete what the other made.
inside 'mkdir -p made/deep; echo inside >made/deep/file; ln -s /etc/passwd made/link'
echo host >>"$tree/made/deep/file"
touch "$tree/made/deep/new"
test "$(inside 'echo again >>made/deep/file; rm made/deep/new; wc -l <made/deep/file')" = 3
inside 'mkdir -m 700 made/closed; echo x >made/closed/file'
rm -r "$tree/made"

# A commit reaches the host.
inside 'echo work >work; git add work; git commit -qm inside'
test "$(git log -1 --format=%s w)" = inside

# A stop and a restart keep what is installed, and a rebuild does not. A stop also hands over what root made.
inside 'touch ~/installed'
as_root 'touch out/by-root'
fr isolation stop --branch w
test -O "$tree/out/by-root"
test "$(state)" = stopped
inside 'test -e ~/installed'
fr isolation restart --branch w --force
inside 'test -e ~/installed'
fr isolation rebuild --branch w
exits 1 inside 'test -e ~/installed'

# Files of yet another user don't stop the removal, which leaves nothing behind.
as_root 'mkdir -m 700 out/other; touch out/other/file; chown -R 4321:4321 out/other'
git push -q origin w:main
fr isolation down --branch w
fr isolation gc
left=$(
	find "$WORKTREES" "$HOME/.cache/fr/runtime" -mindepth 2
	find .git "$HOME" ! -user "$(id -u)"
	$CLIENT ps -aq --filter "label=fr.home=$HOME/.cache/fr"
	$CLIENT images -q --filter "label=fr.image.home=$HOME/.cache/fr" --filter label=fr.image.workspace
)
test -z "$left"
