package closeout

import (
	"fmt"
	"slices"
	"strings"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/runner"
	"fr/state"
)

// Brief is the steps that close a branch out, in order.
type Brief struct {
	Branch string `json:"branch"`
	// Records are the files that are left to archive.
	Records []string `json:"records"`
	Steps   []Step   `json:"steps"`
}

// Step is some lines for a POSIX shell.
type Step struct {
	Purpose  string   `json:"purpose"`
	Commands []string `json:"commands"`
}

// Script is the brief as a shell script.
func (b Brief) Script() string {
	var script strings.Builder
	comment := func(text string) { script.WriteString("# " + ui.Printable(text) + "\n") }
	comment("Close-out of " + b.Branch + ". Run the commands in order, and stop at the first that fails.")
	for _, step := range b.Steps {
		script.WriteString("\n")
		comment(step.Purpose)
		script.WriteString(strings.Join(step.Commands, "\n") + "\n")
	}
	return script.String()
}

// outline is everything that a brief depends on.
type outline struct {
	branch, trunk string
	// repo is "" when the current folder will do.
	repo    string
	records []string

	// chore is the branch that archives the records; committed means that it has done so.
	chore     string
	committed bool
	// host and profile are what its workspace needs beyond the defaults.
	host     bool
	profile  string
	hasForge bool
}

func (o outline) brief() Brief {
	steps := []Step{{"Check that all of it is on origin/" + o.trunk + ".", []string{o.fr("isolation verify-merge", o.branch)}}}
	last := "It has no records left to archive. Remove its workspace; the branch stays."
	if len(o.records) > 0 {
		steps, last = append(steps, o.archive(), o.publish()), "Remove its workspace; the branch stays. gc removes that of "+o.chore+" after its merge."
	}
	steps = append(steps, Step{last, []string{o.fr("isolation down", o.branch)}})
	return Brief{Branch: o.branch, Records: append([]string{}, o.records...), Steps: steps}
}

func (o outline) archive() Step {
	up := o.fr("isolation up", o.chore)
	if o.host {
		up = fmt.Sprintf("%s=%s %s", workspace.ModeVariable, state.ModeHost, up)
	} else if o.profile != "" {
		up = o.fr("isolation up", o.chore, "--profile", o.profile)
	}
	if o.committed {
		return Step{"Its records are archived on " + o.chore + " already.", []string{up}}
	}
	// exec passes stdin on, and would swallow the rest of a script that is piped to a shell.
	git := func(args ...string) string {
		return o.fr("isolation exec", o.chore, slices.Concat([]string{"--", "git"}, args)...) + " </dev/null"
	}
	return Step{"Archive its records: " + ui.ShortList(o.records), []string{
		up,
		o.fr("archive", o.branch),
		git("add", "--force", "--", ":/"+archiveFolder),
		git("commit", "--message", o.title(), "--", ":/"+recordsFolder),
	}}
}

func (o outline) publish() Step {
	push := o.fr("isolation push", o.chore)
	if !o.hasForge {
		return Step{"Push that. origin has no PRs, so merge " + o.chore + " your own way.", []string{push}}
	}
	return Step{"Push that, and open its PR.", []string{push, o.fr("isolation pr", o.chore, "--title", o.title())}}
}

func (o outline) title() string { return "Archive the records of " + o.branch }

func (o outline) fr(command, branch string, more ...string) string {
	args := []string{"--branch", branch}
	if o.repo != "" {
		args = append(args, "--repo", o.repo)
	}
	return "fr " + command + " " + runner.Join(append(args, more...)...)
}
