package landed_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/landed"
	"fr/gitops"
	"fr/state"
)

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.DevNull,
		"GIT_AUTHOR_NAME": "Ada", "GIT_AUTHOR_EMAIL": "ada@example.com",
		"GIT_COMMITTER_NAME": "Ada", "GIT_COMMITTER_EMAIL": "ada@example.com",
		"GIT_EDITOR": "true", "GIT_TEMPLATE_DIR": "",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// verbs are what the tests' scripts are written in. Each git command runs a
// second after the last, so that a rebased commit never equals its original.
const verbs = `
now=1700000000
git() {
	now=$((now + 1))
	GIT_AUTHOR_DATE="$now +0000" GIT_COMMITTER_DATE="$now +0000" command git -c maintenance.auto=false -c core.fsync=none "$@"
}
on() { git switch -q "$1"; }
save() { git add -A; git commit -qm "change $now"; }
rewrite() { awk "$2" "$1" >.new; cat .new >"$1"; rm .new; save; }
edit() { rewrite "$1" "{ print (\$0 == \"$2\" ? \"$3\" : \$0) }"; }
insert() { rewrite "$1" "{ print } \$0 == \"$2\" { print \"$3\" }"; }
drop() { rewrite "$1" "\$0 != \"$2\""; }
write() { printf "$2" >"$1"; save; }
move() { git mv "$1" "$2"; save; }
remove() { rm "$1"; save; }
executable() { chmod +x "$1"; save; }
undo() { git revert --no-edit "${@:-HEAD}"; }
advance() { on main; write "other$now" "$now"; }
merge() { on main; git merge -q --no-ff topic; }
forward() { on main; git merge -q --ff-only topic; }
squash() { on main; git merge -q --squash topic; save; }
replay() { on main; git cherry-pick main..topic; }
`

// opening leaves topic checked out, level with main. File a has the lines 1 to
// 20, and b has 101 to 120.
const opening = `
git init -q -b main
seq 1 20 >a; seq 101 120 >b; printf '\0one' >image; save
git switch -qc topic
`

// fixture is a repository with the branches main and topic.
type fixture struct {
	dir  string
	repo *repo.Project
}

func build(t *testing.T, script string) fixture {
	t.Helper()
	dir := t.TempDir()
	shell(t, dir, opening+script)
	return open(t, dir)
}

func open(t testing.TB, dir string) fixture {
	t.Helper()
	project, err := repo.Operator{Home: state.Home{Cache: t.TempDir()}}.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return fixture{dir, project}
}

// forget deletes the remembered verdicts.
func (f fixture) forget(t testing.TB) {
	t.Helper()
	if err := os.RemoveAll(f.verdicts()); err != nil {
		t.Fatal(err)
	}
}

func (f fixture) verdicts() string { return filepath.Join(f.repo.Home.Cache, "landed", "verdicts") }

// clone copies both branches, as far as the options of git clone allow.
func (f fixture) clone(t *testing.T, options string) fixture {
	t.Helper()
	dir := t.TempDir()
	shell(t, f.dir, fmt.Sprintf(`git config uploadpack.allowFilter true
		git clone -q --bare --no-single-branch %s "file://$PWD" '%s'`, options, dir))
	return open(t, dir)
}

func (f fixture) commit(t testing.TB, revision string) gitops.OID {
	t.Helper()
	return gitops.OID(shell(t, f.dir, "git rev-parse --verify "+revision))
}

func (f fixture) question(t *testing.T) landed.Question {
	t.Helper()
	return landed.Question{Tip: f.commit(t, "topic"), Default: f.commit(t, "main")}
}

func shell(t testing.TB, dir, script string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", verbs+script)
	command.Dir = dir
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// importHistory makes a repository in dir from a fast-import stream, and returns what the stream printed.
func importHistory(dir, stream string) (string, error) {
	command := exec.Command("sh", "-ec",
		"git init -q --bare -b main; git -c core.fsync=none -c fastimport.unpackLimit=0 fast-import --quiet")
	command.Dir, command.Stdin = dir, strings.NewReader(stream)
	out, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return string(out), nil
}
