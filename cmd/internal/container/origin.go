package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/container/template"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/clone"
	"fr/devc"
	"fr/state"
)

// This file makes a workspace's first container from a template.

// Start is how a container was set up.
type Start string

// A ColdStart runs the create commands. The other two begin from a template, and run only the start commands.
const (
	ColdStart Start = "cold"
	WarmStart Start = "warm"
	ForkStart Start = "fork"
)

// originFile is in the runtime folder of a workspace that has begun from a template.
const originFile = "origin.json"

// origin says how far a start from a template has got, so that a killed start can go on.
type origin struct {
	Start    Start  `json:"start"`
	Template string `json:"template"`
	// Filled means that the volumes are in place. Until then no container has used them.
	Filled bool `json:"filled"`
	// LacksFiles means that the worktree may not have the template's files yet.
	LacksFiles bool `json:"lacks_files,omitempty"`
	// Done means that the workspace needs the template no more.
	Done bool `json:"done"`
}

func (c Container) origin() (origin, error) {
	found, err := state.ReadDocument[origin](c.Worktree.Runtime().File(originFile))
	if _, damaged := errors.AsType[*state.CorruptError](err); damaged || errors.Is(err, fs.ErrNotExist) {
		return origin{Start: ColdStart, Filled: true, Done: true}, nil
	}
	return found, err
}

func (c Container) setOrigin(o origin) error {
	return state.WriteDocument(c.Worktree.Runtime().File(originFile), o, 0o600)
}

// Origin says how the container was set up, and whether a template that it began from is still needed.
func (c Container) Origin() (_ Start, needsTemplate bool) {
	o, _ := c.origin() // the commands that depend on it report a file that can't be read
	saved, _ := c.loadState()
	return o.Start, !o.Done && (saved.Phase == missing || saved.Phase == creating)
}

// BeginFork notes that the worktree has the files of a fork's template. With hasContainer, Ensure then makes the container from the rest.
func (c Container) BeginFork(t template.Template, hasContainer bool) error {
	return c.setOrigin(origin{Start: ForkStart, Template: t.ID, Done: !hasContainer})
}

// NoteNewWorktree has an unfinished warm start copy the template's files again, since those of the last attempt went with its worktree.
func (c Container) NoteNewWorktree() error {
	o, err := c.origin()
	if err != nil || o.Done || o.Start != WarmStart {
		return err
	}
	o.LacksFiles = true
	return c.setOrigin(o)
}

func (c Container) templates() template.Store { return template.Store{Home: c.Project.Home} }

// resumeOrigin goes on with the template that an earlier start has chosen, unless that is gone. It first takes
// away what a killed copy has left.
func (p *plan) resumeOrigin(ctx context.Context) error {
	var err error
	if p.began, err = p.origin(); err != nil || p.began.Done {
		return err
	} else if saved, err := p.loadState(); err != nil || (saved.Phase != missing && saved.Phase != creating) { // it was all but done
		p.began.Done = true
		return errors.Join(err, p.setOrigin(p.began))
	}
	if !p.began.Filled {
		err = p.removeOwnVolumes(ctx)
	}
	if err := errors.Join(err, clone.ClearUnfinished(p.Worktree.Dir)); err != nil {
		return err
	}
	if p.began.Start == WarmStart { // its key may have changed meanwhile, so chooseTemplate decides
		return nil
	}
	t, err := p.templates().Get(p.began.Template)
	intact := false
	if err == nil {
		intact, err = t.IsIntact(ctx)
	}
	if intact {
		p.from, err = &t, t.MarkUsed()
	} else if err == nil {
		p.Project.Log.Warnf("the copy that %s was forked from is gone, so its container is set up anew, and its volumes may be empty",
			p.Owner.Name())
	}
	return err
}

// removeOwnVolumes is for a start that never finished, so that the volumes hold only what a template gave them.
func (p *plan) removeOwnVolumes(ctx context.Context) error {
	left, err := p.ownVolumes(ctx)
	return errors.Join(err, p.Project.Engine.RemoveVolumes(ctx, left...))
}

// CheckNoOldVolumes refuses a folder for a fork if the volumes of an earlier workspace there would be overwritten.
func (c Container) CheckNoOldVolumes(ctx context.Context) error {
	left, err := c.ownVolumes(ctx)
	if err != nil || len(left) == 0 {
		return err
	}
	return refusal.New(refusal.BadPath, "an earlier workspace in the folder of %s has left its volumes:", c.Owner.Name()).Listing(left...).
		Then("choose another name for the fork, or delete them with `%s volume rm`", c.Project.Engine.Program())
}

// useTemplate has the containers made from the template's images. It gives a name to each anonymous volume that is to be filled.
func (p *plan) useTemplate(f format, all specs) {
	p.seeds, p.noCommands = nil, p.state.NoStartCommands
	devc.Set(p.override, "updateRemoteUserUID", false) // the image has that change
	f.useImages()
	main := all.find("")
	for _, volume := range p.from.Volumes {
		if volume.Pattern != "" || volume.Service != "" {
			continue
		}
		named := devc.Mount{"type=volume", "source=" + f.ownVolume("anonymous-"+state.Digest(volume.Target)[:8]), "target=" + volume.Target}
		main.listedMounts = slices.DeleteFunc(main.listedMounts, func(m devc.Mount) bool { return path.Clean(m.Target()) == volume.Target })
		main.mounts, main.addedMounts = append(main.mounts, named), append(main.addedMounts, named)
	}
}

// volumePattern returns what template.Volume keeps of the name of one of this workspace's own volumes, or "" for any other.
func (c Container) volumePattern(name string) string {
	id := devc.DevcontainerID(c.idLabel())
	if rest, own := strings.CutPrefix(name, c.composeProject()+"_"); own {
		return "{project}_" + strings.ReplaceAll(rest, id, "{id}")
	} else if strings.Contains(name, id) {
		return strings.ReplaceAll(name, id, "{id}")
	}
	return ""
}

// pairVolumes maps each of the workspace's own volumes to the template's for the same place.
func (p *plan) pairVolumes(f format, all specs) map[string]string {
	pairs := map[string]string{}
	fill := strings.NewReplacer("{project}", p.composeProject(), "{id}", devc.DevcontainerID(p.idLabel()))
	for _, volume := range p.from.Volumes {
		name := fill.Replace(volume.Pattern) // only the devcontainer CLI knows of a feature's volume in a Compose project
		if s := all.find(volume.Service); s != nil {
			if there := f.volumeAt(s, volume.Target); there != "" {
				name = there
			}
		}
		if p.volumePattern(name) != "" {
			pairs[name] = volume.Name
		}
	}
	return pairs
}

// relinkScript makes the folder $1, on which the original's worktree was mounted, a link to this one's at $2. Installs may name that path.
const relinkScript = `if [ ! -L "$1" ] && rmdir "$1" 2>/dev/null; then ln -s "$2" "$1"; fi`

// adopt fits a container that was made from a template to its workspace, before any command runs in it.
func (p *plan) adopt(ctx context.Context, id string) error {
	engine := p.Project.Engine
	if p.from.Root != p.state.Root {
		if _, err := (devc.Login{Engine: engine, Container: id, User: "0"}).Script(ctx, relinkScript, p.from.Root,
			p.state.Root); err != nil {
			return err
		}
	}
	if p.state.NoStartCommands { // the devcontainer CLI will never look at it again
		return nil
	}
	details, err := engine.Inspect(ctx, id)
	if err != nil {
		return err
	}
	remote, err := details.Remote(p.state.Remote)
	if err == nil {
		_, err = devc.Login{Engine: engine, Container: id, User: p.vars.Expand(remote.User)}.Script(ctx, markCreatedScript, details.Created)
	}
	if err != nil {
		return fmt.Errorf("mark the create commands as done: %w", err)
	}
	return nil
}

// finishOrigin notes how the container is set up, and that it needs no template any more.
func (p *plan) finishOrigin() error {
	if p.from == nil && p.began.Template == "" {
		return nil
	} else if p.from == nil {
		p.began.Start = ColdStart
	}
	p.began.Filled, p.began.Done = true, true
	return p.setOrigin(p.began)
}
