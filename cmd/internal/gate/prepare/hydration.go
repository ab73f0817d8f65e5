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

// Hydration is the part of the artifact that says which agent config was copied and which is missing. See HydrationStatus.
type Hydration struct {
	AgentConfigSource      string          `json:"agentConfigSource"`
	HydrateAgentConfig     bool            `json:"hydrateAgentConfig"`
	HydrationStatus        HydrationStatus `json:"hydrationStatus"`
	IgnoredAgentPaths      []string        `json:"ignoredAgentPaths"`
	HydratedPaths          []string        `json:"hydratedPaths"`
	MissingRequiredPaths   []string        `json:"missingRequiredPaths"`
	ExcludedSensitivePaths []string        `json:"excludedSensitivePaths"`
}

// findAgentConfig returns the folder to copy agent config from, and the config in it: everything in --agent-config-source,
// or else what the base checkout has and git ignores.
func (p preparation) findAgentConfig(ctx context.Context) (string, ignored.AgentConfig, error) {
	if source := p.request.AgentConfigSource; source != "" {
		return source, ignored.AgentConfigIn(source), nil
	}
	base, err := p.checkout.Base(ctx)
	if base.Dir == "" {
		return "", ignored.AgentConfig{}, err
	}
	config, err := ignored.AgentConfigOf(ctx, base)
	return base.Dir, config, err
}

// hydrate copies the agent config if the request asks for that. In either case it reports what the checkout has and lacks.
func (p preparation) hydrate(ctx context.Context, tracked map[string]bool) (Hydration, error) {
	source, config, err := p.findAgentConfig(ctx)
	if err != nil {
		return Hydration{}, err
	}
	h := Hydration{
		AgentConfigSource: source, HydrateAgentConfig: p.request.Hydrate || p.request.AgentConfigSource != "",
		IgnoredAgentPaths: []string{}, HydratedPaths: []string{}, ExcludedSensitivePaths: append([]string{}, config.Excluded...),
	}
	failed := map[string]error{}
	maps.Copy(failed, config.Unreadable)
	if p.request.AgentConfigSource != "" && len(config.Names)+len(failed) == 0 {
		failed[source] = errors.New("it has none of " + ui.ShortList(ignored.AgentPaths))
	}
	// A tracked file is never written, even if it is deleted or outside a sparse checkout.
	wanted := slices.DeleteFunc(config.Names, func(name string) bool { return tracked[name] })
	if h.HydrateAgentConfig && len(wanted) > 0 {
		result, err := ignored.Copy(ctx, source, p.checkout.Git.Dir, wanted)
		if err != nil {
			return Hydration{}, err
		}
		maps.Copy(failed, result.Failed)
		p.announceCopies(ctx, source, result.Copied, config.Excluded)
	}
	absent := h.recordPresent(p.folder.root, wanted)
	for _, name := range slices.Sorted(maps.Keys(failed)) {
		p.log.Warnf("no agent config was copied from %s: %v", name, failed[name])
	}
	h.MissingRequiredPaths = slices.AppendSeq(append([]string{}, absent...), maps.Keys(failed))
	slices.Sort(h.MissingRequiredPaths)
	h.MissingRequiredPaths = slices.Compact(h.MissingRequiredPaths)
	absent = slices.DeleteFunc(absent, func(name string) bool { return failed[name] != nil })
	if len(absent) > 0 && !h.HydrateAgentConfig {
		p.log.Warnf("the base checkout has ignored agent config that this checkout lacks: %s; --hydrate-agent-config copies it",
			ui.ShortList(absent))
	} else if len(absent) > 0 {
		p.log.Warnf("the targets of these links are missing from this checkout: %s", ui.ShortList(absent))
	}
	h.HydrationStatus = h.status()
	return h, nil
}

// recordPresent adds the wanted names that the checkout has to h, and returns the others.
func (h *Hydration) recordPresent(checkout *os.Root, wanted []string) (absent []string) {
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
	if len(copied) > 0 {
		p.log.Noticef("copied from %s: %s", source, ui.ShortList(copied))
	}
	if len(excluded) > 0 {
		p.log.Noticef("not copied, because fr never copies agents' logins and state: %s", ui.ShortList(excluded))
	}
	if exposed := ignored.Exposed(ctx, p.checkout.Git, copied); len(exposed) > 0 {
		p.log.Warnf("this branch does not ignore %s; take care not to commit them", ui.ShortList(exposed))
	}
}
