package prepare

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/ignored"
)

// Hydration is the artifact's account of the agent config.
type Hydration struct {
	AgentConfigSource      string          `json:"agentConfigSource"`
	HydrateAgentConfig     bool            `json:"hydrateAgentConfig"`
	HydrationStatus        HydrationStatus `json:"hydrationStatus"`
	IgnoredAgentPaths      []string        `json:"ignoredAgentPaths"`
	HydratedPaths          []string        `json:"hydratedPaths"`
	MissingRequiredPaths   []string        `json:"missingRequiredPaths"`
	ExcludedSensitivePaths []string        `json:"excludedSensitivePaths"`
}

// offeredConfig finds the agent config that git does not bring, and the folder that has it.
func (p preparation) offeredConfig(ctx context.Context) (string, ignored.AgentConfig, error) {
	if source := p.request.AgentConfigSource; source != "" {
		return source, ignored.AgentConfigIn(source), nil
	}
	base, err := p.site.Base(ctx)
	if base.Dir == "" {
		return "", ignored.AgentConfig{}, err
	}
	config, err := ignored.IgnoredAgentConfig(ctx, base)
	return base.Dir, config, err
}

func (p preparation) hydrate(ctx context.Context, tracked map[string]bool) (Hydration, error) {
	source, config, err := p.offeredConfig(ctx)
	if err != nil {
		return Hydration{}, err
	}
	notes := p.site.Project.Log
	h := Hydration{
		AgentConfigSource: source, HydrateAgentConfig: p.request.Hydrate || p.request.AgentConfigSource != "",
		IgnoredAgentPaths: []string{}, HydratedPaths: []string{}, ExcludedSensitivePaths: append([]string{}, config.Excluded...),
	}
	failed := map[string]error{}
	maps.Copy(failed, config.Unreadable)
	if p.request.AgentConfigSource != "" && len(config.Names)+len(failed) == 0 {
		failed[source] = errors.New("it has none of " + ui.ShortList(ignored.AgentPaths))
	}
	// Not even a tracked file that is deleted, or outside a sparse checkout, is written.
	wanted := slices.DeleteFunc(config.Names, func(name string) bool { return tracked[name] })
	if h.HydrateAgentConfig && len(wanted) > 0 {
		result, err := ignored.Copy(ctx, source, p.site.Git.Dir, wanted)
		if err != nil {
			return Hydration{}, err
		}
		maps.Copy(failed, result.Failed)
		p.announceCopies(ctx, source, result.Copied, config.Excluded)
	}
	absent := h.sort(p.folder.root, wanted)
	for _, name := range slices.Sorted(maps.Keys(failed)) {
		notes.Warnf("no agent config was copied from %s: %v", name, failed[name])
	}
	h.MissingRequiredPaths = slices.AppendSeq(append([]string{}, absent...), maps.Keys(failed))
	slices.Sort(h.MissingRequiredPaths)
	h.MissingRequiredPaths = slices.Compact(h.MissingRequiredPaths)
	if absent = slices.DeleteFunc(absent, func(name string) bool { return failed[name] != nil }); len(absent) > 0 && !h.HydrateAgentConfig {
		notes.Warnf("the base checkout has ignored agent config that this checkout lacks: %s; --hydrate-agent-config copies it", ui.ShortList(absent))
	} else if len(absent) > 0 {
		notes.Warnf("these links lead to nothing in this checkout: %s", ui.ShortList(absent))
	}
	h.HydrationStatus = h.status()
	return h, nil
}

// sort notes which of the wanted names the checkout now has, and returns the others.
func (h *Hydration) sort(checkout *os.Root, wanted []string) (absent []string) {
	for _, name := range wanted {
		if top := ignored.Top(name); !slices.Contains(h.IgnoredAgentPaths, top) {
			h.IgnoredAgentPaths = append(h.IgnoredAgentPaths, top)
		}
		if _, err := checkout.Stat(name); err == nil {
			h.HydratedPaths = append(h.HydratedPaths, name)
		} else {
			absent = append(absent, name)
		}
	}
	return absent
}

func (h Hydration) status() HydrationStatus {
	switch {
	case len(h.MissingRequiredPaths) > 0:
		return Degraded
	case len(h.HydratedPaths) > 0:
		return Ready
	}
	return NotRequired
}

func (p preparation) announceCopies(ctx context.Context, source string, copied, excluded []string) {
	notes := p.site.Project.Log
	if len(copied) > 0 {
		notes.Noticef("copied from %s: %s", source, ui.ShortList(copied))
	}
	if len(excluded) > 0 {
		notes.Noticef("not copied, since agents' logins and state never are: %s", ui.ShortList(excluded))
	}
	if exposed := ignored.Exposed(ctx, p.site.Git, copied); len(exposed) > 0 {
		notes.Warnf("this branch does not ignore %s; take care not to commit them", ui.ShortList(exposed))
	}
}
