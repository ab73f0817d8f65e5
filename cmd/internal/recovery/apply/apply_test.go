package apply_test

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"fr/cmd/internal/recovery/apply"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/integration/testrepo"
	"fr/state"
)

// scene is a checkout at one commit, and a later commit to turn it into.
type scene struct {
	testrepo.Dir
	tree     *snapshot.Folder
	from, to snapshot.Files
}

func newScene(t *testing.T, edit string) scene {
	testrepo.Home(t)
	s := scene{Dir: testrepo.New(t)}
	s.Sh(t, `mkdir d; echo in >d/in; git add .; git commit -qm from
		git switch -qc to; `+edit+`; git add -Af; git commit -qm to; git switch -q main`)
	var err [3]error
	s.from, err[0] = s.Repo(t).Store().Tree(t.Context(), "main")
	s.to, err[1] = s.Repo(t).Store().Tree(t.Context(), "to")
	s.tree, err[2] = snapshot.Open(string(s.Dir), gitops.SHA1)
	testrepo.Must(t, errors.Join(err[:]...))
	t.Cleanup(s.tree.Close)
	return s
}

func (s scene) apply(t *testing.T) apply.Journal {
	change, obstacles, err := apply.Plan(t.Context(), s.tree, s.from, s.to)
	if err != nil || len(obstacles) > 0 {
		t.Fatalf("planning gave %q, %v", obstacles, err)
	}
	dir := t.TempDir()
	_, err = apply.Prepare(t.Context(), dir, s.tree, change)
	testrepo.Must(t, err)
	journal, err := apply.Load(dir)
	testrepo.Must(t, err)
	testrepo.Must(t, journal.Apply(t.Context(), s.tree, apply.Source{Store: s.Repo(t).Store()}))
	return journal
}

func TestPlanNamesWhatWouldBeDestroyed(t *testing.T) {
	for name, c := range map[string]struct {
		edit, stray string
		want        []string
	}{
		"a file of the same name":          {"echo new >x.log", "echo mine >x.log", []string{"x.log"}},
		"the very same file":               {"echo new >x.log", "echo new >x.log", nil},
		"a file in a folder that goes":     {"rm -r d; echo file >d", "echo mine >d/x.log", []string{"d/x.log"}},
		"a file beside one that goes":      {"rm -r d", "echo mine >d/x.log", nil},
		"an empty folder in one":           {"rm -r d; echo file >d", "mkdir d/empty", nil},
		"a link in place of a folder":      {"mkdir e; echo new >e/f", "ln -s d e", []string{"e"}},
		"a pipe":                           {"echo new >p", "mkfifo p", []string{"p"}},
		"a name that differs in case only": {"git mv a A", "[ -e A ] || cp a A", []string{"A"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, c.edit)
			s.Sh(t, c.stray)
			if _, got, err := apply.Plan(t.Context(), s.tree, s.from, s.to); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestRevertRestoresFoldersAndClearsAHalfWrittenFile(t *testing.T) {
	s := newScene(t, "rm -r d; echo file >d; mkdir -p e/f; echo new >e/f/g; chmod +x a")
	s.Sh(t, "mkdir d/empty; chmod 700 d; chmod 640 a")
	const listing = `find . -name .git -prune -o -type d -print | sort; ls -ld d | cut -c-10`
	files, folders := s.Contents(t), s.Sh(t, listing)
	journal := s.apply(t)
	s.Expect(t, "cat d e/f/g; ls -l a | cut -c-10", "file\nnew\n-rwxr-x---")
	s.Write(t, "e/f/"+journal.Temporary, "half")

	for range 2 {
		if left, err := journal.Revert(t.Context(), s.tree); err != nil || len(left) > 0 || !maps.Equal(s.Contents(t), files) {
			t.Fatalf("reverting gave %q, %v, and left %q", left, err, s.Contents(t))
		}
		s.Expect(t, listing, folders)
	}
}

func TestRevertKeepsLaterEdits(t *testing.T) {
	s := newScene(t, "echo two >a; echo out >d/in")
	journal := s.apply(t)
	s.Write(t, "a", "mine\n")
	if changed, err := journal.ChangedSinceApply(t.Context(), s.tree); err != nil || !slices.Equal(changed, []string{"a"}) {
		t.Errorf("changed is %q, %v", changed, err)
	}
	if left, err := journal.Revert(t.Context(), s.tree); err != nil || !slices.Equal(left, []string{"a"}) {
		t.Errorf("left is %q, %v", left, err)
	}
	s.Expect(t, "cat a d/in", "mine\nin")
}

func TestDamagedBackupIsNeverRestored(t *testing.T) {
	s := newScene(t, "echo two >a")
	journal := s.apply(t)
	testrepo.Dir(journal.Backups()).Write(t, "a", "rot")
	_, err := journal.Revert(t.Context(), s.tree)
	if _, corrupt := errors.AsType[*state.CorruptError](err); !corrupt {
		t.Errorf("got %v", err)
	}
	s.Expect(t, "cat a", "two")
}
