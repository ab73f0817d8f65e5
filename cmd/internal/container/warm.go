package container

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"fr/cmd/internal/container/template"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/clone"
	"fr/cmd/internal/worktree/ignored"
	"fr/devc"
	"fr/gitops"
	"fr/state"
)

// This file decides whether a start is warm, and keeps the setup of a cold one as a template.

// Warmth is what the user has asked of a start.
type Warmth int

const (
	// WarmIfPossible starts from the template, and makes it if there is none.
	WarmIfPossible Warmth = iota
	// Cold neither uses nor makes one.
	Cold
	// OnlyTemplate makes it if there is none, and leaves a container that is of no further use.
	OnlyTemplate
	// NewTemplate does so even if there is one.
	NewTemplate
)

func (w Warmth) isForTemplate() bool { return w == OnlyTemplate || w == NewTemplate }

// ErrHasTemplate ends a start for OnlyTemplate that has nothing to do.
var ErrHasTemplate = errors.New("the template exists")

// keeping is the state of a cold start whose setup is to become a template. It holds the key's lock.
type keeping struct {
	template template.Template
	lock     *state.Lock
	// before is the worktree as the create commands found it.
	before clone.Inventory
	// replaces are the earlier templates with the same key.
	replaces []template.Template
}

// beginKey hashes the files that are part of the key, if the start may be warm. That comes before initializeCommand, which may write others
// for each workspace.
func (p *plan) beginKey(ctx context.Context, options Options) error {
	isRetry := p.began.Start == WarmStart && !p.began.Done
	if !p.profile.Warm.IsOn() || p.from != nil || (!options.NewWorktree && !isRetry) {
		return nil
	} else if options.Warmth == Cold || options.NoCache {
		p.Project.Log.Noticef("cold start, as asked")
		return nil
	}
	p.key = template.Key{}
	for _, pattern := range p.profile.Warm.Key {
		if found, err := p.key.AddFiles(p.Worktree.Dir, pattern); err != nil {
			return fmt.Errorf("read %s, a key of the warm start: %w", pattern, err)
		} else if !found {
			p.Project.Log.Warnf("no file matches %s, which the warm key of profile %s names", pattern, p.profile.Name)
		}
	}
	// The profile's folder usually has the scripts of its create commands.
	own := []string{profile.Dir}
	for _, file := range p.profile.Config.ComposeFiles {
		if name := p.profile.SourcePath(file); profile.CheckKeyPattern(name) == "" && !strings.HasPrefix(name, profile.Dir+"/") {
			own = append(own, name)
		}
	}
	for _, name := range own {
		if _, err := p.key.AddFiles(p.profile.Source.Root, name); err != nil {
			return fmt.Errorf("read %s for the key of the warm start: %w", name, err)
		}
	}
	return p.addIncludedToKey(ctx)
}

// addIncludedToKey adds the files that the worktree has got from the base checkout, since a setup may build them into its result. The copy
// of a PR gets none of them, and so no template that was made with them.
func (p *plan) addIncludedToKey(ctx context.Context) error {
	base, err := p.Project.Base(ctx)
	if err != nil || base == "" {
		return err
	}
	names, err := ignored.Included(ctx, gitops.Checkout{Dir: base, GitDir: p.Project.Git.CommonDir}, base)
	if err != nil || len(names) == 0 {
		return err
	}
	return p.key.AddNamed("a file of "+ignored.IncludeFile, p.Worktree.Dir, names)
}

// finishKey adds the rest. That includes the images of all containers that will start.
func (p *plan) finishKey(ctx context.Context, imageID string, siblingImages []string) error {
	var contents []string
	for _, name := range append([]string{imageID}, siblingImages...) {
		content, err := p.Project.Engine.ContentOf(ctx, name)
		if err != nil { // Compose pulls or reports an image that is missing
			content = name
		}
		contents = append(contents, content)
	}
	values, err := p.state.secrets()
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		variables = append(variables, name, values[name])
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(p.exposure.Variables))) {
		if name != "PWD" && name != "OLDPWD" {
			variables = append(variables, name, os.Getenv(name))
		}
	}
	engine, _ := EngineOf(p.Project.Operator, p.Worktree.Runtime()) // create has just saved it
	p.key.Add("the repository or the engine", p.Project.Git.CommonDir, fmt.Sprint(engine, os.Getuid()), p.Project.Home.Cache)
	p.key.Add("the profile", p.profile.Name, digestOf(p.profile), p.profile.Setup, fmt.Sprint(p.state.PlainGit))
	p.key.Add("whether the network is closed", fmt.Sprint(p.state.Network != nil))
	p.key.Add("the image", contents...)
	p.key.Add("a secret or a variable", append(variables, p.Project.Home.Cache, p.Project.Git.CommonDir)...)
	p.keyEngine = engine
	return err
}

// chooseTemplate sets either from or keeping, or else says why the start is cold. Only one workspace at a time makes a key's template, and
// the others wait for it.
func (p *plan) chooseTemplate(ctx context.Context, options Options) error {
	store := p.templates()
	t := template.Template{
		ID: template.NewID(p.key), Use: template.Warm, Key: p.key, RepoRoot: p.base, GitCommonDir: p.Project.Git.CommonDir,
		Profile: p.profile.Name, Engine: p.keyEngine,
	}
	lock, err := store.Lock(ctx, t.ID)
	if err != nil {
		return err
	}
	defer func() {
		if p.keeping == nil {
			lock.Release()
		}
	}()
	all := slices.DeleteFunc(store.List(), func(other template.Template) bool {
		return other.Use != template.Warm || other.GitCommonDir != t.GitCommonDir || other.Profile != t.Profile
	})
	same := slices.DeleteFunc(slices.Clone(all), func(other template.Template) bool { return !maps.Equal(other.Key, t.Key) })
	for _, found := range same {
		if found.Unfit != "" && !options.Warmth.isForTemplate() {
			p.Project.Log.Noticef("cold start; there is no template, because %s. `fr warm` tries again", found.Unfit)
			return nil
		}
		intact, err := found.IsIntact(ctx)
		switch {
		case err != nil:
			return err
		case !intact || options.Warmth == NewTemplate || (p.began.Filled && !p.began.Done && p.began.Template != found.ID):
		case options.Warmth == OnlyTemplate:
			return errors.Join(ErrHasTemplate, found.MarkUsed())
		default:
			return p.startFrom(ctx, found)
		}
	}
	why := "there is no template yet"
	if i := slices.IndexFunc(all, func(other template.Template) bool { return other.Whole }); i >= 0 && len(same) > 0 {
		why = "a part of the template is gone"
	} else if i >= 0 {
		why = "the last template has another key, by " + ui.ShortList(t.Key.Differences(all[i].Key))
	}
	obstacle, err := p.checkMayKeep(ctx, options, &t)
	switch {
	case err != nil:
		return err
	case obstacle != "" && options.Warmth.isForTemplate():
		return refusal.New(refusal.NoTemplate, "no template can be made, because %s", obstacle).Then("fix that, and run `fr warm` again")
	case obstacle != "":
		p.Project.Log.Noticef("cold start: %s. This setup is not kept, because %s", why, obstacle)
	default:
		if !options.Warmth.isForTemplate() {
			p.Project.Log.Noticef("cold start: %s", why)
		}
		p.keeping = &keeping{template: t, lock: lock, replaces: same}
		devc.Set(p.override, "waitFor", "postCreateCommand")
	}
	return nil
}

const oldVolumes = "the volumes of an earlier workspace in this folder are still there"

// startFrom makes the start warm, unless that would overwrite volumes that a cold one uses as they are.
func (p *plan) startFrom(ctx context.Context, t template.Template) error {
	if p.began.Done { // otherwise they are from the last attempt
		if left, err := p.ownVolumes(ctx); err != nil {
			return err
		} else if len(left) > 0 {
			p.Project.Log.Noticef("cold start: %s", oldVolumes)
			return nil
		}
	}
	p.Project.Log.Noticef("warm start, from the setup of %s", t.Commit.Short())
	p.from = &t
	return t.MarkUsed()
}

// checkMayKeep says why other workspaces can't be given this one's setup, or sets the template's commit. No branch and no agent may have a
// part in it: the worktree must be new and clean, at the commit that the remote itself names for its default branch.
func (p *plan) checkMayKeep(ctx context.Context, options Options, t *template.Template) (obstacle string, _ error) {
	remote, err := p.Project.UpstreamRemote(ctx)
	switch {
	case err != nil:
		return "", err
	case !p.hasCreateCommands:
		return "profile " + p.profile.Name + " has no create command and no setup", nil
	case !options.NewWorktree:
		return "the worktree is not new", nil
	case remote == nil:
		return "there is no origin to say what the default branch is", nil
	case options.Offline:
		return "origin was not asked for its default branch", nil
	}
	if left, err := p.ownVolumes(ctx); err != nil || len(left) > 0 {
		return oldVolumes, err
	}
	answer, unreachable := remote.Ask(ctx)
	if unreachable != nil {
		return remote.Origin.Name() + " did not answer", context.Cause(ctx)
	}
	checkout, err := p.hardenedCheckout(ctx)
	if err != nil {
		return "", err
	}
	summary, err := checkout.Summary(ctx)
	switch t.Commit = summary.Head; {
	case err != nil:
		return "", err
	case summary.Head != answer.Tips[answer.Default]:
		return "the branch is not at the tip of " + remote.Origin.Name() + "'s default branch", nil
	case len(summary.Changes) > 0:
		return "the worktree has uncommitted files", nil
	case checkout.MayBeSparse():
		return "the checkout is sparse", nil
	}
	return "", nil
}

// keep makes the template, once the create commands have succeeded. A failure is only a warning, unless the template is all that is wanted.
func (p *plan) keep(ctx context.Context, options Options) error {
	k := p.keeping
	defer p.releaseKey()
	progress := p.Project.Log.Progress("keeping the setup as a template", ui.Quiet, nil)
	skip, err := p.findSetupFiles(ctx, k)
	capture := func() error {
		t, err := p.capture(ctx, p.state, k.template, func(t template.Template) (int64, error) {
			return clone.Tree(ctx, p.Worktree.Dir, t.Files(), skip)
		})
		return t.Settle(ctx, err)
	}
	if err == nil && k.template.Unfit == "" {
		err = capture()
	}
	if errors.Is(err, errNoPause) && options.Warmth.isForTemplate() { // these containers are of no further use
		if err = p.stopForCapture(ctx); err == nil {
			err = capture()
		}
	} else if errors.Is(err, errNoPause) {
		k.template.Unfit, err = errNoPause.Error(), nil
	}
	if err == nil && k.template.Unfit != "" {
		_, err = p.templates().Begin(k.template)
		err = errors.Join(errors.New(k.template.Unfit), err)
	}
	progress.Finish(nil)
	for _, old := range k.replaces {
		if !old.Whole { // another workspace may be copying a whole one, so that is left to gc
			_ = old.Remove(ctx)
		}
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return context.Cause(ctx)
	case options.Warmth.isForTemplate():
		return refusal.New(refusal.NoTemplate, "the setup could not be kept as a template").Because(err).
			Then("fix that, and run `fr warm` again")
	}
	p.Project.Log.Warnf("the setup is not kept as a template: %s", ui.OneLine(err))
	return nil
}

func (p *plan) stopForCapture(ctx context.Context) error {
	group, err := p.Group(ctx)
	if err == nil {
		_, err = p.stopGroup(ctx, &p.state, group, false)
	}
	return err
}

// findSetupFiles returns what to skip of the worktree, so that only the files that the setup made are left. If the setup has done something
// else there, which a warm start would lack, it marks the template as unfit.
func (p *plan) findSetupFiles(ctx context.Context, k *keeping) (skip func(string) bool, _ error) {
	p.handOver(ctx)
	checkout, err := p.hardenedCheckout(ctx)
	if err := errors.Join(err, p.GitDir().Sync(ctx)); err != nil {
		return nil, err
	}
	summary, err := checkout.Summary(ctx)
	if err != nil {
		return nil, err
	}
	skip, changed, err := k.before.Since(p.Worktree.Dir)
	if err == nil {
		changed, err = checkout.IgnoredAmong(ctx, changed)
	}
	for _, change := range summary.Changes {
		changed = append(changed, change.Path)
	}
	if summary.Head != k.template.Commit {
		k.template.Unfit = "the create commands move HEAD"
	} else if len(changed) > 0 {
		k.template.Unfit = "the create commands write files that git does not ignore, or that were there already: " + ui.ShortList(changed)
	}
	return skip, err
}

// releaseKey lets the workspaces go on that wait for this one's template.
func (p *plan) releaseKey() {
	if p.keeping != nil {
		p.keeping.lock.Release()
	}
}
