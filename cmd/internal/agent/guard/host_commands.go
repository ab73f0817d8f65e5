package guard

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/recovery"
	"fr/cmd/internal/workspace"
	"fr/state"
	"fr/state/safefs"
)

// hostScripts returns the command of a call of `fr exec` or `fr recovery run`, once for each folder of the host in which it may
// run. line is the command line that the call is a part of.
func (g Guard) hostScripts(ctx context.Context, call shell.Call, line string) (scripts []script) {
	fr, ok := ParseFr(call)
	if !ok || len(fr.Command) == 0 || !fr.HasEffect() {
		return nil
	}
	var dirs []string
	notIsolated := ""
	if fr.Verb == Exec {
		dirs = g.hostExecFolders(fr)
	} else if notIsolated = g.whyNotIsolated(fr, line); notIsolated != "" {
		dirs = []string{fr.folderOption(call.Dir, "--repo")}
	} else if !fr.Has("--profile") {
		dirs = []string{notYetMade(g.Operator)}
	}
	for _, dir := range dirs {
		calls, err := shell.CallsOf(fr.Command, dir, g.predictor(ctx))
		scripts = append(scripts, script{dir: dir, calls: calls, err: err, notIsolated: notIsolated})
	}
	return scripts
}

// folderOption returns the folder that one of the flags names from dir, as far as it is known. The default is dir.
func (f FrCall) folderOption(dir, flags string) string {
	folder, _ := shell.Find(f.options, flags)
	if folder.Partial {
		folder.Text = filepath.Dir(folder.Text)
	}
	return safefs.Destination(dir, folder.Text)
}

// whyNotIsolated returns why a call of `fr recovery run` may run its command in place, or "" if it won't.
func (g Guard) whyNotIsolated(fr FrCall, line string) string {
	isolation, _ := shell.Find(fr.options, "--isolation")
	choice := recovery.IsolationChoice{
		Isolation: recovery.Isolation(isolation.Text), Interactive: fr.isSwitchedOn("--interactive"),
		Resume: fr.isSwitchedOn("-c --continue") || fr.Has("--id"), Container: fr.Has("--profile"),
	}
	if isolation.Partial && !choice.Resume && !choice.Container {
		return "--isolation may be off"
	}
	for _, level := range autonomyLevels(fr, line) {
		var err error
		if choice.Level, err = recovery.ChooseLevel(g.Home, recovery.Level(level.Text)); err != nil || level.Partial {
			choice.Level = "not known"
		}
		if reason, _ := choice.InPlace(); reason != "" { // with an error, fr runs nothing
			return reason
		}
	}
	return ""
}

// autonomyLevels returns the levels that a call may be given, where "" is the default. A call does not have its environment,
// so any value that the line gives to FR_AUTONOMY counts.
func autonomyLevels(fr FrCall, line string) (levels []shell.Word) {
	if level, given := shell.Find(fr.options, "--autonomy"); given {
		return []shell.Word{level}
	}
	for _, match := range regexp.MustCompile(`\bFR_AUTONOMY=([^\s;&|)]*)`).FindAllStringSubmatch(line, -1) {
		levels = append(levels, shell.Word{Text: strings.Trim(match[1], `"'`)})
	}
	if len(levels) == 0 {
		return []shell.Word{{}}
	}
	return levels
}

// hostExecFolders returns the folders in which a call of exec may run its command without a container of fr's.
func (g Guard) hostExecFolders(fr FrCall) (dirs []string) {
	records := g.execRecords(fr)
	if len(records) == 0 {
		return []string{fr.folderOption(notYetMade(g.Operator), "--workdir")}
	}
	here := safefs.Destination(fr.call.Dir, ".")
	for _, record := range records {
		if record.Mode().HasContainer() {
			continue
		}
		dir := fr.folderOption(record.Worktree, "--workdir")
		if _, inside := safefs.Within(record.Worktree, here); inside && !fr.Has("--workdir") {
			dir = here
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

// execRecords returns the records of the workspaces that a call of exec selects, if they are known. Unlike FrCall.Workspace,
// it never starts git, because it runs for every exec.
func (g Guard) execRecords(fr FrCall) []state.Record {
	dir := fr.folderOption(fr.call.Dir, "--repo --worktree")
	branch, _ := shell.Find(fr.options, "--branch -b")
	loc := location.Of(g.Home, dir)
	if loc.Kind == location.OutsideGit || branch.Partial {
		return nil
	}
	repo := loc.Repos[0]
	if loc.IsWorkspace() {
		repo = loc.Outermost()
	}
	p := g.ProjectAt(repo.CommonDir)
	p.Dir = dir
	if fr.isSwitchedOn("--all") {
		listing, _ := p.Store.List()
		return listing.Records
	} else if w, err := workspace.Select(p, strings.TrimPrefix(branch.Text, "="), g.Session); err == nil {
		return []state.Record{w.Record}
	}
	return nil
}

// RunsOnHost reports whether a call of fr may start, outside any container, a program that its caller or the worktree chooses.
func (g Guard) RunsOnHost(fr FrCall) bool {
	switch {
	case !fr.HasEffect():
		return false
	case slices.ContainsFunc(fr.call.Args[:len(fr.call.Args)-len(fr.Command)], func(word shell.Word) bool { return word == unknownWord }):
		return fr.Verb == "" || fr.Verb == Exec || strings.HasPrefix(string(fr.Verb), "recovery")
	case fr.Verb == recoveryRun:
		return !fr.Has("--profile")
	case fr.Verb == Exec || fr.Verb == "shell" || fr.Verb == "prepare":
		records := g.execRecords(fr)
		return len(records) == 0 || slices.ContainsFunc(records, func(r state.Record) bool { return !r.Mode().HasContainer() }) ||
			(fr.Verb != Exec && (fr.Has("--repo") || len(fr.operands) > 0))
	}
	return shell.InList(string(fr.Verb), "agent hook open route run")
}

// unknownWord is one of which nothing is known until the command runs.
var unknownWord = shell.Word{Partial: true}
