package container

import (
	"context"
	"path"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/pool"

	"fr/cmd/internal/container/template"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/clone"
	"fr/devc"
	"fr/state/safefs"
)

// This file copies what a template holds into a workspace.

// mayFillLate reports whether the files can be copied while the container starts. That needs one that runs nothing by itself, and has no
// mount from or in the worktree.
func (p *plan) mayFillLate(all specs) bool {
	nested := func(folder, name string) bool {
		rest, inside := safefs.Within(folder, name)
		return inside && rest != "."
	}
	mounts := slices.Clone(all[0].mounts)
	for _, mount := range p.imageMounts {
		mounts = append(mounts, p.vars.ExpandAll(mount.Mount))
	}
	return p.profile.Config.ComposeFiles == nil && !p.runsByItself && !slices.ContainsFunc(mounts, func(m devc.Mount) bool {
		return nested(p.state.Root, path.Clean(m.Target())) || (m.IsBind() && nested(p.Worktree.Dir, m.Source()))
	})
}

// fill copies the template's private git state and volumes, and its files unless they can come late. No container of the workspace exists.
func (p *plan) fill(ctx context.Context) error {
	t, start := *p.from, map[template.Use]Start{template.Warm: WarmStart, template.Fork: ForkStart}[p.from.Use]
	copying := pool.New().WithErrors().WithFirstError()
	if !p.began.Filled || p.began.Done || p.began.Template != t.ID {
		p.began = origin{Start: start, Template: t.ID, LacksFiles: start == WarmStart} // a fork has its files already
		if err := p.setOrigin(p.began); err != nil {
			return err
		}
		copying.Go(func() error {
			_, err := p.Project.Engine.CopyVolumes(ctx, p.builtImage, p.volumePairs)
			return err
		})
		if p.state.PrivateGit {
			copying.Go(func() error { return p.GitDir().RestoreSetup(ctx, t.PrivateGit()) })
		}
	}
	if p.began.LacksFiles && !p.fillsLate {
		copying.Go(func() error { return clone.Into(ctx, t.Files(), p.Worktree.Dir) })
	}
	if err := copying.Wait(); err != nil {
		return p.explainFill(err)
	}
	p.began.Filled, p.began.LacksFiles = true, p.began.LacksFiles && p.fillsLate
	return p.setOrigin(p.began)
}

// fillLate copies the files that fill has left, in the background. They wait for made, because the engine flushes the disk as it makes a
// container, which takes as long again as the copy. wait returns once they are there.
func (p *plan) fillLate(ctx context.Context) (made func(), wait func() error) {
	if p.from == nil || !p.began.LacksFiles {
		return nil, func() error { return nil }
	}
	copying := pool.New().WithErrors()
	made = sync.OnceFunc(func() { copying.Go(func() error { return clone.Into(ctx, p.from.Files(), p.Worktree.Dir) }) })
	return made, sync.OnceValue(func() error {
		made()
		if err := copying.Wait(); err != nil {
			return p.explainFill(err)
		}
		p.began.LacksFiles = false
		return p.setOrigin(p.began)
	})
}

func (p *plan) explainFill(err error) error {
	next := "free some disk space if that is the cause, and run the command again"
	if p.from.Use == template.Warm {
		next += "; --cold does without the template"
	}
	return refusal.New(refusal.ToolFailed, "the template could not be copied to %s", p.Owner.Name()).Because(err).Then("%s", next)
}
