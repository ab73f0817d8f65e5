package gitdir

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
)

// Sync carries work both ways. If neither side has changed, it costs a few system calls. It does nothing for a container that has no
// private git folder. What the user should know is kept for Report.
func (f Folder) Sync(ctx context.Context) error {
	if f.savedStamps().match() {
		return nil
	}
	seen, err := f.sync(ctx, betweenCommands)
	if err != nil {
		return f.NotCarried(err)
	} else if seen != "" {
		_ = os.WriteFile(f.file(stampsName), []byte(seen), 0o600) // without them, the next sync only takes longer
	}
	return nil
}

// savedStamps returns the stamps of the last Sync that carried everything.
func (f Folder) savedStamps() stamps {
	saved, _ := os.ReadFile(f.file(stampsName)) // without them, nothing matches
	return stamps(saved)
}

// SyncOrWarn is Sync and Report, for a command that goes on even if the sync fails.
func (f Folder) SyncOrWarn(ctx context.Context) {
	err := f.Sync(ctx)
	f.Report()
	if ctx.Err() == nil {
		f.Warn(err)
	}
}

// Warn prints the error of a sync, unless it is nil.
func (f Folder) Warn(err error) {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		f.Log.Warnf("%s", refused.Message)
		for _, detail := range append(refused.Details, "next: "+refused.Next) {
			f.Log.Detailf("%s", detail)
		}
	}
}

// Notify keeps a message for Report. Each line break in format starts a further line of the message.
func (f Folder) Notify(format string, args ...any) {
	text, _ := json.Marshal(strings.Split(fmt.Sprintf(format, args...), "\n")) // strings can't fail
	_ = appendTo(f.file(noticesName), string(text)+"\n")                       // a full disk fails the sync anyway
}

// Report prints, once, what earlier syncs had to say.
func (f Folder) Report() {
	text, err := os.ReadFile(f.file(noticesName))
	if err != nil || os.Remove(f.file(noticesName)) != nil {
		return
	}
	for notice := range bytes.Lines(text) {
		var lines []string
		_ = json.Unmarshal(notice, &lines) // one that a kill cut short is skipped
		for i, line := range lines {
			if i == 0 {
				f.Log.Warnf("%s", line)
			} else {
				f.Log.Detailf("%s", line)
			}
		}
	}
}

// NotCarried turns the failure of a sync into a refusal.
func (f Folder) NotCarried(err error) error {
	refused := refusal.New(refusal.NotCarried, "git work of %s was not carried to the host, or back:",
		cmp.Or(f.Branch, "the recovery")).Because(err)
	refused.Output = ""
	for line := range strings.Lines(err.Error()) {
		refused.Details = append(refused.Details, ui.OneLine(errors.New(line)))
	}
	switch {
	case errors.Is(err, ErrLocked), strings.Contains(err.Error(), ": File exists"): // git's words for a lock that is taken
		return refused.Then("wait for that git command; if none is running, delete the lock")
	case errors.Is(err, errRefused):
		return refused.Then("undo that in the container; if it was fetched there, fetch on the host")
	}
	return refused.Then("check the free disk space, and that `git status` works on both sides")
}

// watchEvery leaves most of a second for the sync itself.
const watchEvery = 500 * time.Millisecond

// Watch syncs whenever either side changes, until stop is called. Call Sync after that, which also reports any failure.
func (f Folder) Watch(ctx context.Context) (stop func()) {
	ctx, stopped := context.WithoutCancel(ctx), make(chan struct{})
	var watcher conc.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(watchEvery)
		defer ticker.Stop()
		for seen := f.savedStamps(); ; {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				if seen.match() {
					continue
				}
				var err error
				if seen, err = f.sync(ctx, duringCommand); errors.Is(err, ErrLocked) { // the stamps don't show when a lock is freed
					seen = ""
				}
			}
		}
	})
	return func() {
		close(stopped)
		watcher.Wait()
	}
}

// SyncDuringCommand is one step of Watch.
func (f Folder) SyncDuringCommand(ctx context.Context) {
	if !f.savedStamps().match() {
		_, _ = f.sync(ctx, duringCommand) // the sync after the command reports a failure
	}
}

// occasion says when a sync runs.
type occasion int

const (
	betweenCommands occasion = iota
	// duringCommand may see the folder half changed, so it deletes no ref and repairs nothing.
	duringCommand
	// salvaging takes from a damaged folder whatever is sound, and writes nothing to it.
	salvaging
)

// sync returns the stamps from before its last round.
func (f Folder) sync(ctx context.Context, when occasion) (seen stamps, err error) {
	if !f.isActive() {
		return "", nil
	}
	const rounds = 5
	again, reclaimed := true, f.Reclaim == nil || when == duringCommand
	for round := 0; again && round < rounds; round++ {
		again = false
		err = f.withRun(ctx, func(r *run) error {
			if !f.isActive() { // the workspace was removed while this waited for the lock
				return nil
			}
			r.when, seen = when, takeStamps(r.watchedPaths())
			err := r.carry(ctx, round == 0)
			if r.insideRefs.packedAt.Equal(r.started) {
				seen = seen.renew(filepath.Join(f.Dir(), "packed-refs"), r.started)
			}
			again = r.outdated || r.repeat
			return err
		})
		if errors.Is(err, fs.ErrPermission) && !reclaimed {
			again, reclaimed = f.Reclaim(ctx) == nil, true
		}
	}
	return seen, err
}
