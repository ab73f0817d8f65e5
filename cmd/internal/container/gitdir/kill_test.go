package gitdir

import (
	"fmt"
	"strings"
	"testing"
)

// dying is a Transport that stands for a kill: it panics in place of one of its writes, so that nothing after that is saved.
type dying struct {
	Transport
	writesLeft *int
}

func (d dying) Write(name string, file File) error {
	if *d.writesLeft--; *d.writesLeft < 0 {
		panic(d)
	}
	return d.Transport.Write(name, file)
}

// syncUntil runs a round of a sync that dies after that many writes to the private folder. It reports whether the round got that far.
func (f fixture) syncUntil(writes int) (died bool) {
	defer func() {
		if cause := recover(); cause != nil {
			if _, died = cause.(dying); !died {
				panic(cause)
			}
		}
	}()
	err := f.withRun(f.t.Context(), func(r *run) error {
		r.inside = dying{r.inside, &writes}
		return r.carry(f.t.Context(), true)
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return false
}

func TestAKilledSyncLosesNoCommitThatTheContainerLeftBehind(t *testing.T) {
	const commit, reset = "git commit -q --allow-empty -m ", "; git reset -q --hard HEAD~"
	for name, then := range map[string]string{"it went on": "; " + commit + "kept", "it came back": ""} {
		for writes, died := 0, true; died; writes++ {
			t.Run(fmt.Sprint(name, ", after ", writes, " writes"), func(t *testing.T) {
				died = false
				f := newFixture(t)
				left := f.inside(commit + "left; git rev-parse HEAD" + reset + then)
				f.tree.Sh(t, commit+"host")
				died = f.syncUntil(writes)
				f.tree.Sh(t, commit+"again")
				if _, err := f.sync(); err != nil {
					t.Fatal(err)
				}
				if !strings.Contains(f.base.Sh(t, "git rev-list --all --reflog"), left) {
					t.Errorf("no ref or reflog on the host holds %s", left)
				}
			})
		}
	}
}
