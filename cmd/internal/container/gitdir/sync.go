package gitdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/ui"
)

// Sync carries work both ways. If neither side has changed, it costs a few system calls. It does nothing for a container that has no
// private git folder. What the user should know is kept for Report.
func (f Folder) Sync(ctx context.Context) error {
	if saved, _ := os.ReadFile(f.file(stampsName)); stamps(saved).match() {
		return nil
	}
	seen, err := f.sync(ctx, betweenCommands)
	if err == nil && seen != "" {
		_ = os.WriteFile(f.file(stampsName), []byte(seen), 0o600) // without them, the next sync only takes longer
	}
	return err
}

// SyncOrWarn is Sync and Report, for a command that goes on even if the sync fails.
func (f Folder) SyncOrWarn(ctx context.Context) {
	err := f.Sync(ctx)
	f.Report()
	if err != nil && ctx.Err() == nil {
		f.Log.Warnf("%s", ui.OneLine(err))
	}
}

// Report prints, once, what earlier syncs had to say.
func (f Folder) Report() {
	text, err := os.ReadFile(f.file(noticesName))
	if err != nil || os.Remove(f.file(noticesName)) != nil {
		return
	}
	for line := range strings.Lines(string(text)) {
		f.Log.Warnf("%s", strings.TrimSuffix(line, "\n"))
	}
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
		for seen := stamps(""); ; {
			select {
			case <-stopped:
				return
			case <-ticker.C:
				if !seen.match() {
					seen, _ = f.sync(ctx, duringCommand)
				}
			}
		}
	})
	return func() {
		close(stopped)
		watcher.Wait()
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
			again = r.again || r.more
			return err
		})
		if errors.Is(err, fs.ErrPermission) && !reclaimed {
			again, reclaimed = f.Reclaim(ctx) == nil, true
		}
	}
	if err != nil {
		return seen, fmt.Errorf("%w: %w", ErrNotCarried, err)
	}
	return seen, nil
}
