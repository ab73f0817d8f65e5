package recovery

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fr/integration/testrepo"
	"fr/runner"
)

// Few names, so that files, links and folders keep taking each other's places.
var oddNames = []string{
	"a", "d", "d/a", "d/e", "d/e/f", "t.txt", "d/u.txt", "id.c", "x.lossy", "-dash", "new\nline", "bad\xff", `q"\ *`, "ü/日本語",
}

var oddContents = []string{
	"", "one\n", "two\n", "a\r\nb\r\n", "a\r\nb\n", "no end", "\x00\xff\x01", "$Id: kept $\n",
	"SECRET=1\nrest\n", "SECRET=2\nrest\n", "space  \n",
}

// place makes room for a file, whatever is there or above it.
const place = `place() { p=$1; while [ "${p%/*}" != . ]; do p=${p%/*}; if [ -L "$p" ] || [ ! -d "$p" ]; then rm -f "$p"; fi; done
	mkdir -p "${1%/*}"; if [ -L "$1" ] || [ -d "$1" ]; then rm -r "$1"; fi; }
plain() { p=$1; while [ "${p%/*}" != . ]; do p=${p%/*}; [ ! -L "$p" ] || return 1; done; }
`

func octal(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&escaped, `\%03o`, b)
	}
	return "'" + escaped.String() + "'"
}

// edits draws a random script of edits. Its links are dangling or point outside the tree, and it never writes through one.
func edits(t *rapid.T, label string, gitSteps ...string) string {
	step := rapid.Custom(func(t *rapid.T) string {
		name := runner.Quote("./" + rapid.SampledFrom(oddNames).Draw(t, "name"))
		write := "place NAME; printf " + octal(rapid.SampledFrom(oddContents).Draw(t, "content")) + " >NAME"
		steps := append([]string{
			write, write, write,
			"place NAME; rm -f NAME; ln -s " + rapid.SampledFrom([]string{"nowhere", "../gone/too"}).Draw(t, "target") + " NAME",
			"if plain NAME && [ -f NAME ]; then chmod +x NAME; fi",
			"if plain NAME && [ -f NAME ]; then chmod -x NAME; fi",
			"if plain NAME; then rm -rf NAME; fi",
		}, gitSteps...)
		return strings.ReplaceAll(rapid.SampledFrom(steps).Draw(t, "step"), "NAME", name)
	})
	return place + strings.Join(rapid.SliceOfN(step, 3, 14).Draw(t, label), "\n")
}

var gitSettings = []string{
	"git config core.autocrlf true",
	"echo '* text=auto' >>.gitattributes",
	"echo '*.c ident' >>.gitattributes",
	"echo '*.txt eol=crlf' >>.gitattributes",
	"git config filter.lossy.clean 'sed /SECRET/d'; echo '*.lossy filter=lossy' >>.gitattributes",
	"git config core.splitIndex true",
	"git config core.fileMode false",
	"git config diff.noprefix true; git config apply.whitespace fix; git config color.ui always",
}

const (
	quietly      = " >/dev/null 2>&1 || true"
	stageAll     = "git add -A" + quietly
	commitAll    = stageAll + "; git commit -qm more" + quietly
	showGitState = "cksum .git/index 2>&1 || true; git rev-parse -q --verify HEAD || true; " +
		"git for-each-ref refs/heads refs/stash; ls .git | grep sharedindex || true"
)

// setRapidDefaults keeps the suite short. -rapid.checks asks for more, and -rapid.seed for other cases.
func setRapidDefaults(t *testing.T, count string) {
	for name, value := range map[string]string{"rapid.checks": count, "rapid.seed": "20240607", "rapid.nofailfile": "true"} {
		given := false
		flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
		if !given {
			testrepo.Must(t, flag.Set(name, value))
		}
	}
}

func randomSource(t *rapid.T, parent string) testrepo.Dir {
	dir, err := os.MkdirTemp(parent, "source")
	testrepo.Must(t, err)
	source := testrepo.Dir(dir)
	source.Sh(t, "git init -q --template= -b main --object-format="+
		rapid.SampledFrom([]string{"sha1", "sha1", "sha256"}).Draw(t, "format")+"\n"+
		strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(gitSettings), 0, 4, rapid.ID).Draw(t, "habits"), "\n"))
	if rapid.IntRange(0, 4).Draw(t, "commits") > 0 {
		source.Sh(t, edits(t, "committed")+"\n"+commitAll)
	}
	source.Sh(t, edits(t, "uncommitted", stageAll, "git add -N ."+quietly,
		"git update-index --assume-unchanged -- NAME"+quietly, "git rm -q --cached -- NAME"+quietly))
	return source
}

func TestMergeEqualsEditingInPlaceAndUndoRestoresTheStart(t *testing.T) {
	setRapidDefaults(t, "25")
	shared := newFixture(t)
	parent := path.Dir(string(shared.source))
	rapid.Check(t, func(t *rapid.T) {
		f := shared.on(t, randomSource(t, parent))
		script := edits(t, "run", stageAll, commitAll)
		start, gitState := f.source.Contents(t), f.source.Sh(t, showGitState)
		twin := testrepo.Dir(string(f.source) + "-twin")
		f.source.Sh(t, `cp -a . "$1"`, string(twin))
		twin.Sh(t, script)
		want := twin.Contents(t)

		id := f.run(t, script)
		expectContents(t, "after the run", f.source, start)
		expectContents(t, "in the worktree", testrepo.Dir(f.record(t, id).Worktree), want)

		f.merge(t, id, MergeOptions{})
		expectContents(t, "after the merge", f.source, want)
		f.source.Expect(t, showGitState, gitState)

		f.undo(t, id)
		expectContents(t, "after undo", f.source, start)
		f.source.Expect(t, showGitState, gitState)

		// Filters may change what the files hold on a branch, but not which there are.
		_, err := f.Keep(context.Background(), id, "kept")
		testrepo.Must(t, err)
		kept := strings.Split(f.source.Sh(t, "git ls-tree -r -z --name-only kept"), "\x00")
		if names := slices.Sorted(maps.Keys(want)); !slices.Equal(kept[:len(kept)-1], names) {
			t.Fatalf("the branch has %q, want %q", kept, names)
		}
	})
}
