// Package fork makes new workspaces that are copies of a live one.
package fork

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"fr/cmd/internal/container/template"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/runner"
)

// Request names the forks to make.
type Request struct {
	Source workspace.Workspace
	Names  []string
	// Yes approves what the source's profile asks for.
	Yes bool
	// Made is called for each fork that is ready.
	Made func(workspace.Workspace) error
}

// Run makes the forks, all from one moment of the source. Running it again finishes those that a failure or a kill has left unfinished.
func Run(ctx context.Context, r Request) error {
	fresh, err := r.check(ctx)
	if err != nil {
		return err
	}
	p := r.Source.Project
	var source *workspace.Fork
	if len(fresh) > 0 {
		source = r.interrupted()
		store := template.Store{Home: p.Home}
		lock, err := store.Lock(ctx, source.Template.ID)
		if err != nil {
			return err
		}
		defer workspace.RemoveUnusedTemplate(context.WithoutCancel(ctx), p, source.Template.ID)
		defer lock.Release()
		if now, err := store.Get(source.Template.ID); source.Template.Whole && !now.Whole && err == nil { // its run has ended meanwhile
			return Run(ctx, r)
		}
		if err := r.capture(ctx, source); err != nil {
			return err
		}
	}
	for _, name := range r.Names {
		request := workspace.Request{Request: branch.Request{Branch: name, NoFetch: true}, Yes: r.Yes}
		if request.Retry = runner.Join(append([]string{"fr", "fork", r.Source.Record.Branch}, r.Names...)...); slices.Contains(fresh,
			name) {
			request.Fork = source
		}
		w, err := workspace.Up(ctx, p, request)
		if err != nil {
			return err
		}
		if err := r.Made(w); err != nil {
			return err
		}
	}
	return nil
}

// check returns the names that have no workspace yet. It refuses one that has a branch, unless that is a fork of the source.
func (r Request) check(ctx context.Context) (fresh []string, _ error) {
	p := r.Source.Project
	known, err := p.Branches(ctx)
	if err != nil {
		return nil, err
	}
	for i, name := range r.Names {
		if err := branch.CheckName(ctx, name); err != nil {
			return nil, err
		}
		switch record, err := p.Store.Find(name); {
		case slices.Contains(r.Names[:i], name):
			return nil, refusal.New(refusal.Usage, "%s is named twice", name).Then("give each fork a name of its own")
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case err == nil && record.ForkedFrom == r.Source.Record.Branch:
			if !(workspace.Workspace{Project: p, Record: record}).NeedsTemplate() {
				p.Log.Noticef("%s is an earlier fork of %s, and is not copied again", name, record.ForkedFrom)
			}
		case err == nil || known.Local[name] != "" || known.Origin[name] != "":
			return nil, refusal.New(refusal.BranchExists, "the branch %s exists", name).Then("choose a new name for the fork")
		default:
			fresh = append(fresh, name)
		}
	}
	return fresh, nil
}

// interrupted returns what an earlier run was making these forks from. If none has left a copy, the result has only a new template's ID.
func (r Request) interrupted() *workspace.Fork {
	p := r.Source.Project
	for _, name := range r.Names {
		if record, err := p.Store.Find(name); err == nil && record.Template != "" {
			if t, _ := (template.Store{Home: p.Home}).Get(record.Template); t.Whole {
				return &workspace.Fork{Source: r.Source, Template: t, Base: record}
			}
		}
	}
	return &workspace.Fork{Source: r.Source, Template: template.Template{ID: template.NewID(nil)}, Base: r.Source.Record}
}

// capture copies the source, unless its copy exists. The caller holds the template's lock.
func (r Request) capture(ctx context.Context, source *workspace.Fork) (err error) {
	p := r.Source.Project
	if source.Template.Whole {
		p.Log.Noticef("going on with the copy of %s that an interrupted fork has left", r.Source.Record.Branch)
		return source.Template.MarkUsed()
	}
	progress := p.Log.Progress("copying the workspace of "+r.Source.Record.Branch, ui.Quiet, nil)
	source.Template, err = r.Source.Capture(ctx, source.Template.ID)
	if progress.Finish(nil); err != nil {
		return r.explain(err)
	}
	return nil
}

func (r Request) explain(err error) error {
	if _, refused := errors.AsType[*refusal.Error](err); refused {
		return err
	}
	next := "free some disk space if that is the cause, and run the command again"
	if errors.Is(err, fs.ErrPermission) {
		next = "make that file readable, or keep such data in a volume"
	}
	return refusal.New(refusal.ToolFailed, "the workspace of %s could not be copied, and is as it was", r.Source.Record.Branch).
		Because(err).Then("%s", next)
}
