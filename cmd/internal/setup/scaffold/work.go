package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"fr/cmd/internal/gate/prepare"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
)

// Work is what it takes to work on a project in a workspace. In a Request, fr proposes each part that is nil.
type Work struct {
	// Setup and Baseline are the commands of `fr prepare`. "" means none, as does that word.
	Setup, Baseline *string
	// Ports are numbers, and Include has the lines of a new .worktreeinclude. In either, the single word "none" means none.
	Ports, Include []string
	// WarmKey has the files that key warm starts, or that word.
	WarmKey []string
}

func (w Work) check() error {
	var err error
	for _, command := range []*string{w.Setup, w.Baseline} {
		if command != nil {
			err = cmp.Or(err, checkCommand(*command))
		}
	}
	return cmp.Or(err, checkPorts(withoutNone(w.Ports)), checkInclude(w.Include), checkWarmKey(w.WarmKey))
}

func checkCommand(command string) error {
	if !utf8.ValidString(command) {
		return refusal.New(refusal.Usage, "the command %q is not valid UTF-8", command).Then("put it in a script, and name that")
	}
	return nil
}

func checkPorts(ports []string) error {
	for _, port := range ports {
		if portNumber(port) == 0 {
			return refusal.New(refusal.Usage, "%q is not a port", port).Then("give a number from 1 to 65535, or %s", none)
		}
	}
	return nil
}

// portNumber returns 0 for what is not a port.
func portNumber(text string) uint16 {
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return uint16(number)
}

func withoutNone(list []string) []string {
	if slices.Equal(list, []string{none}) {
		return []string{}
	}
	return list
}

// propose fills in the parts of the request's Work that are nil, from the checkout. A command that the profiles file has already is
// its own proposal. It returns what the build files suggest.
func (r *Request) propose(ctx context.Context, dest destination, settings profile.Settings) (found prepare.Proposal, err error) {
	found = prepare.Propose(dest.Dir, r.mayHave)
	if r.Tools == nil && r.Image == "" && len(r.Features) == 0 {
		files, err := dest.files(ctx)
		if err != nil {
			return found, err
		}
		for _, s := range proposeTools(dest.Dir, files) {
			if slices.Contains(found.Tools, toolName(s.tool)) {
				r.Tools = append(r.Tools, s.tool)
			}
		}
	}
	existing := settings.Commands[r.Profile]
	r.Setup = commandOr(r.Setup, cmp.Or(existing.Setup, found.Setup))
	r.Baseline = commandOr(r.Baseline, cmp.Or(existing.Baseline, found.Baseline, prepare.NoTests))
	if r.Ports == nil {
		r.Ports = proposePorts(dest.Dir)
	}
	if r.Include == nil {
		r.Include, err = proposeInclude(ctx, dest)
	}
	if r.WarmKey == nil && settings.Warm[r.Profile].IsOn() {
		r.WarmKey = settings.Warm[r.Profile].Key
	} else if r.WarmKey == nil && *r.Setup != "" && err == nil {
		r.WarmKey, err = proposeWarmKey(ctx, dest)
	}
	r.Ports, r.Include, r.WarmKey = withoutNone(r.Ports), withoutNone(r.Include), withoutNone(r.WarmKey)
	return found, err
}

// mayHave reports whether the profile's container may have a language's tool. Another image, or a feature, may bring any.
func (r *Request) mayHave(tool string) bool {
	if r.Tools == nil || len(r.Features) > 0 || cmp.Or(r.Image, DefaultImage) != DefaultImage {
		return true
	}
	brings := map[string]string{"maven": "java", "uv": "python"}
	return slices.ContainsFunc(r.Tools, func(chosen string) bool { return toolName(chosen) == tool || brings[toolName(chosen)] == tool })
}

func commandOr(given *string, proposal string) *string {
	switch {
	case given == nil:
		return &proposal
	case *given == none:
		return new("")
	}
	return given
}

func toolName(tool string) string {
	name, _, _ := strings.Cut(strings.ToLower(tool), "@")
	return name
}

const warmKeyLabel = "warm start key: "

// Summary has a line for each part that is not empty.
func (w Work) Summary() []string {
	var lines []string
	for _, part := range [][2]string{
		{"setup command:  ", *cmp.Or(w.Setup, new(""))}, {"test command:   ", *cmp.Or(w.Baseline, new(""))},
		{"ports:          ", strings.Join(w.Ports, " ")}, {"files to copy:  ", strings.Join(w.Include, " ")},
		{warmKeyLabel, strings.Join(w.WarmKey, " ")},
	} {
		if part[1] != "" {
			lines = append(lines, part[0]+part[1])
		}
	}
	return lines
}

// excludeOutputs has git ignore what the project's commands write, which the gate would otherwise report as uncommitted work. It uses
// info/exclude, because a new workspace starts from origin, and would lack a change to .gitignore.
func (d *draft) excludeOutputs(ctx context.Context, p *repo.Project) error {
	var added []string
	for _, pattern := range d.found.Outputs {
		// A link can't have a path under it, and git would refuse the question.
		example := strings.ReplaceAll(strings.TrimPrefix(pattern, "/"), "*", "any")
		if info, err := os.Lstat(filepath.Join(d.Dir, example)); err == nil && !info.IsDir() {
			continue
		}
		ignored, err := d.IgnoredAmong(ctx, []string{example})
		if err == nil && len(ignored) == 0 {
			added = append(added, pattern)
			err = p.Store.WithGitLock(ctx, func() error { return p.Git.Exclude(pattern) })
		}
		if err != nil {
			return fmt.Errorf("have git ignore %s: %w", pattern, err)
		}
	}
	if len(added) > 0 {
		p.Log.Noticef("git now ignores %s", strings.Join(added, " "))
		p.Log.Detailf("through .git/info/exclude; other clones need the same in .gitignore")
	}
	return nil
}
