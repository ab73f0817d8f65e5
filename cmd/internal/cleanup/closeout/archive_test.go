package closeout

import (
	"maps"
	"testing"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/integration/testrepo"
)

func TestIsRecord(t *testing.T) {
	for path, want := range map[string]bool{
		"docs/superpowers/plans/a.md": true, "docs/superpowers/plans/a/01.yaml": true, "docs/superpowers/implemented-not/a.md": true,
		"docs/superpowers/README.md": false, "docs/superpowers/implemented/plans/a.md": false, "sub/docs/superpowers/plans/a.md": false,
	} {
		if isRecord(path) != want {
			t.Errorf("isRecord(%q) is not %v", path, want)
		}
	}
}

func TestMoveAll(t *testing.T) {
	for name, c := range map[string]struct {
		before string
		// after is "" when the move is refused.
		after string
	}{
		"plain": {"true", "./implemented/p/a.md:a\n./implemented/q/b.md:b"},
		"interrupted": {
			"mkdir -p implemented/p implemented/q; mv p/a.md implemented/p; cp q/b.md implemented/q",
			"./implemented/p/a.md:a\n./implemented/q/b.md:b",
		},
		"name taken": {
			"mkdir -p implemented/p; echo old >implemented/p/a.md",
			"./implemented/p/a-2.md:a\n./implemented/p/a.md:old\n./implemented/q/b.md:b",
		},
		"link in the archive":  {"mkdir implemented out; ln -s ../out implemented/q", ""},
		"link above a record":  {"mv q out; ln -s out q", ""},
		"a record is a folder": {"rm q/b.md; mkdir q/b.md", ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testrepo.Dir(t.TempDir())
			dir.Write(t, recordsFolder+"p/a.md", "a\n")
			dir.Write(t, recordsFolder+"q/b.md", "b\n")
			dir.Sh(t, "cd docs/superpowers; "+c.before)
			before := dir.Contents(t)
			folder, err := snapshot.Open(string(dir), gitops.SHA1)
			testrepo.Must(t, err)
			defer folder.Close()

			_, err = moveAll(folder, []string{recordsFolder + "p/a.md", recordsFolder + "q/b.md"})
			if c.after != "" {
				testrepo.Must(t, err)
				dir.Expect(t, "cd docs/superpowers; grep -r . . | LC_ALL=C sort", c.after)
			} else if err == nil || !maps.Equal(before, dir.Contents(t)) {
				t.Errorf("error %v, and the files are now %v", err, dir.Contents(t))
			}
		})
	}
}
