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

// Brief lists the steps that close a branch out, in order.
type Brief struct {
	Branch string `json:"branch"`
	// Records are the files that are left to archive.
	Records []string `json:"records"`
	Steps   []Step   `json:"steps"`
}

// Step is one step of a brief. Its commands are lines for a POSIX shell.
type Step struct {
	Purpose  string   `json:"purpose"`
	Commands []string `json:"commands"`
}

// Script returns the brief as a shell script.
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

// briefFacts is everything that a brief depends on.
type briefFacts struct {
	// defaultBranch is like origin/main.
	branch, defaultBranch string
	// repo is the value for --repo, or "" if the commands can rely on the current folder.
	repo    string
	records []string

	// archiveBranch is the branch on which the records are archived. committed means that it already has that commit.
	archiveBranch string
	committed     bool
	// host and profile are the mode and the profile that `up` needs for archiveBranch, where the defaults would not
	// work.
	host     bool
	profile  string
	hasForge bool
}

func (f briefFacts) brief() Brief {
	steps := []Step{{"Check that all of it is on " + f.defaultBranch + ".", []string{f.fr("isolation verify-merge", f.branch)}}}
	last := "It has no records left to archive. Remove its workspace; the branch stays."
	if len(f.records) > 0 {
		steps = append(steps, f.archive(), f.publish())
		last = "Remove its workspace; the branch stays. gc removes that of " + f.archiveBranch + " after its merge."
	}
	steps = append(steps, Step{last, []string{f.fr("isolation down", f.branch)}})
	return Brief{Branch: f.branch, Records: append([]string{}, f.records...), Steps: steps}
}

func (f briefFacts) archive() Step {
	up := f.fr("isolation up", f.archiveBranch)
	if f.host {
		up = fmt.Sprintf("%s=%s %s", workspace.ModeVariable, state.ModeHost, up)
	} else if f.profile != "" {
		up = f.fr("isolation up", f.archiveBranch, "--profile", f.profile)
	}
	if f.committed {
		return Step{"Its records are archived on " + f.archiveBranch + " already.", []string{up}}
	}
	// exec passes stdin on, and would swallow the rest of a script that is piped to a shell.
	git := func(args ...string) string {
		return f.fr("isolation exec", f.archiveBranch, slices.Concat([]string{"--", "git"}, args)...) + " </dev/null"
	}
	return Step{"Archive its records: " + ui.ShortList(f.records), []string{
		up,
		f.fr("archive", f.branch),
		git("add", "--force", "--", ":/"+archiveFolder),
		git("commit", "--message", f.title(), "--", ":/"+recordsFolder),
	}}
}

func (f briefFacts) publish() Step {
	push := f.fr("isolation push", f.archiveBranch)
	if !f.hasForge {
		return Step{"Push that. origin has no PRs, so merge " + f.archiveBranch + " your own way.", []string{push}}
	}
	return Step{"Push that, and open its PR.", []string{push, f.fr("isolation pr", f.archiveBranch, "--title", f.title())}}
}

func (f briefFacts) title() string { return "Archive the records of " + f.branch }

// fr returns the shell-quoted line that runs an fr command for a branch.
func (f briefFacts) fr(command, branch string, more ...string) string {
	args := []string{"--branch", branch}
	if f.repo != "" {
		args = append(args, "--repo", f.repo)
	}
	return "fr " + command + " " + runner.Join(append(args, more...)...)
}
