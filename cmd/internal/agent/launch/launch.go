// Package launch starts the user's own harness in a workspace, with fr's hooks, skills and routing. It passes those through arguments,
// variables and files of its own, and changes no file of the user's or of the repository.
package launch

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/inside"
	"fr/cmd/internal/agent/install"
	"fr/cmd/internal/agent/readiness"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/cmd/internal/workspace/session"
	"fr/gitops"
	"fr/runner"
	"fr/state/safefs"
)

// Request says how to start a harness.
type Request struct {
	Harness harness.Harness
	// Args are the user's arguments for it. Without any, it resumes the workspace's last conversation, unless New is set.
	Args []string
	New  bool
	// ReviewHooks starts it only so that the user can trust fr's hooks.
	ReviewHooks bool
	// Yes approves what an agent has left in the worktree when it ran inside the container.
	Yes                   bool
	Stdin, Stdout, Stderr *os.File
}

// Check refuses a request that can't work in any workspace.
func (r Request) Check() error {
	if r.ReviewHooks && (r.Harness.Name != harness.Codex.Name || len(r.Args) > 0) {
		return refusal.New(refusal.Usage, "--review-hooks is for codex, without arguments").Then("leave it out")
	}
	if _, err := runner.Find(string(r.Harness.Name)); err != nil {
		return refusal.New(refusal.ToolMissing, "%v", err).Then("install it, or add its folder to PATH; fr starts your own copy")
	}
	return nil
}

// start is a harness that is about to be started.
type start struct {
	Request
	workspace.Workspace
	launch session.Launch
	bundle install.Bundle
	// dir is the launch's folder.
	dir string
	// options go before the user's arguments.
	options []string
	env     runner.Environ
}

// Run runs the harness until it ends, and returns its exit code.
func Run(ctx context.Context, w workspace.Workspace, request Request) (int, error) {
	hold, err := w.Hold(ctx)
	if err != nil {
		return 0, err
	}
	defer hold.Release()
	s := start{Request: request, Workspace: w}
	if err := (inside.Review{Harness: s.Harness.Name, Yes: s.Yes, Retry: s.commandLine()}).Check(ctx, w); err != nil {
		return 0, err
	}
	s.launch = session.Launch{Harness: s.Harness.Name, ID: "run-" + strings.ToLower(rand.Text()), Worktree: w.Record.Worktree}
	s.dir = s.launch.Dir(w.Project.Home)
	folder, err := makeFolder(ctx, w.Project.Operator, s.dir)
	if err != nil {
		return 0, err
	}
	defer folder.remove()
	if err := s.prepare(); err != nil {
		return 0, err
	} else if s.ReviewHooks {
		return s.reviewHooks(ctx)
	} else if err := s.check(ctx); err != nil {
		return 0, err
	}
	s.announce()
	args, last := s.Args, s.lastSession()
	resumes := len(args) == 0 && !s.New && last != ""
	if resumes {
		args = append(slices.Clone(s.Harness.ResumeArgs), last)
		w.Project.Log.Noticef("resuming the last conversation here; --new starts another")
	}
	if err := s.note(ctx); err != nil {
		return 0, err
	}
	stopCheckpoints := checkpoint.Watch(ctx, w, string(s.Harness.Name), checkpoint.Interval)
	exit, err := s.run(ctx, args)
	stopCheckpoints()
	s.finish(context.WithoutCancel(ctx), resumes && exit.Code == 1)
	return exit.Code, err
}

// prepare writes the launch's files, and sets the options and the environment.
func (s *start) prepare() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	s.bundle = install.Bundle{Harness: s.Harness, Program: self}
	// What is left of a harness in whose shell fr was started would make this one's commands look like that one's, or like hooks.
	stale := []string{"CLAUDE_PROJECT_DIR", "CLAUDECODE", "COPILOT_AGENT_SESSION_ID", "GEMINI_CLI_IN_SHELL", "OPENCODE_TERMINAL"}
	for _, h := range harness.All {
		launchVariable, _, _ := strings.Cut(session.Launch{Harness: h.Name}.Env(), "=")
		stale = append(stale, h.SessionVariable, launchVariable)
	}
	s.env = gitops.Environ().Without(stale...).With("PWD="+s.Record.Worktree, s.launch.Env())
	if found, _ := runner.Find("fr"); safefs.RealPath(found) != safefs.RealPath(self) {
		if err := s.putOnPath("bin", "fr", self); err != nil {
			return err
		}
	}
	if err := s.launch.KeepEnv(s.Project.Home, s.env); err != nil {
		return err
	}
	return equip[s.Harness.Name](s)
}

// putOnPath makes a program the first of that name on the harness's PATH.
func (s *start) putOnPath(folder, name, program string) error {
	folder = filepath.Join(s.dir, folder)
	s.env = s.env.With("PATH=" + folder + string(filepath.ListSeparator) + s.env.Get("PATH"))
	return errors.Join(os.Mkdir(folder, 0o700), os.Symlink(program, filepath.Join(folder, name)))
}

func (s *start) isRouted() bool { return s.Record.Mode().HasContainer() }

// commandLine returns the command that starts this harness in this workspace.
func (s *start) commandLine(flags ...string) string {
	return runner.Join(append([]string{"fr", "run", string(s.Harness.Name), s.Record.Branch}, flags...)...)
}

func (s *start) check(ctx context.Context) error {
	return readiness.Start{
		Harness: s.Harness, Dir: s.Record.Worktree, Base: s.Record.RepoRoot, Args: s.Args, Launched: true, Routed: s.isRouted(),
		Unattended: !s.Project.AtTerminal, Options: s.options, Review: s.commandLine("--review-hooks"),
	}.Check(ctx)
}

// reviewHooks lets Codex ask the user for their trust. Its sandbox is read-only meanwhile, because it may not run the hooks yet.
func (s *start) reviewHooks(ctx context.Context) (int, error) {
	if exit, err := s.run(ctx, []string{"--sandbox", "read-only"}); err != nil || exit.Code != 0 {
		return exit.Code, err
	}
	err := s.check(ctx)
	if err == nil {
		s.Project.Log.Noticef("codex trusts fr's hooks now, in every workspace")
		s.Project.Log.Detailf("next: %s", s.commandLine())
	}
	return 0, err
}

func (s *start) announce() {
	log, name := s.Project.Log, s.Harness.Name
	if !s.isRouted() {
		log.Warnf("the workspace of %s has no container of fr's, so %s's commands run on this machine", s.Record.Branch, name)
		return
	}
	log.Noticef("starting %s in %s; its commands run in the container", name, s.Record.Branch)
	if s.Harness.Routing.Way == harness.ByRewriting {
		log.Noticef("the container takes the place of %s's sandbox for commands, and git push and gh run unasked; "+
			"fr applies your rules that forbid or prompt", name)
	}
}

// lastSession returns the conversation that this harness last had in the workspace, unless it is still going on.
func (s *start) lastSession() (id string) {
	for _, note := range session.AgentNotes(s.Runtime()) {
		switch {
		case note.Harness != string(s.Harness.Name) || !note.Launched:
		case note.State != session.Gone:
			return ""
		case note.Session != "" || note.ResumeFailed:
			id = note.Session
		}
	}
	return id
}

func (s *start) agentFile() session.AgentFile { return session.AgentIn(s.Runtime(), s.launch.ID) }

// note makes the agent show in `fr ls`. At a terminal, a harness begins by waiting for its prompt.
func (s *start) note(ctx context.Context) error {
	self, err := runner.Self()
	if err != nil {
		return err
	}
	return s.agentFile().Update(ctx, true, func(note *session.AgentNote) {
		note.Harness, note.Launched, note.Process, note.Namespace = string(s.Harness.Name), true, self.ProcessID, runner.Namespace()
		if note.Set(session.Working); s.Project.AtTerminal {
			note.Set(session.Waiting)
		}
	})
}

func (s *start) run(ctx context.Context, args []string) (runner.Exit, error) {
	return runner.Foreground{Stdout: s.Stdout, Stderr: s.Stderr, Command: runner.Command{
		Name: string(s.Harness.Name), Args: slices.Concat(s.options, args), Dir: s.Record.Worktree,
		Env: s.env, Stdin: s.Stdin, Prompts: true,
	}}.Run(ctx)
}

// finish ends what the harness has left behind: its sessions, and the worktrees of subagents that have no work of their own.
func (s *start) finish(ctx context.Context, resumedAndFailed bool) {
	var last session.AgentNote
	err := s.agentFile().Update(ctx, false, func(note *session.AgentNote) {
		note.Set(session.Gone)
		note.ResumeFailed = resumedAndFailed && len(note.Bound) == 0
		last = *note
	})
	for _, id := range last.Bound {
		err = errors.Join(err, session.End(ctx, s.Project.Home, s.Project.Git.CommonDir, id))
	}
	if err != nil && !safefs.IsAbsent(err) {
		s.Project.Log.Warnf("the end of the session was not recorded: %s", ui.OneLine(err))
	}
	if last.ResumeFailed {
		s.Project.Log.Noticef("that conversation was not resumed, so the next run begins a new one")
	}
	for _, dir := range slices.Backward(last.Subagents) { // a nested one goes before its parent
		if err := agent.TidySubagent(ctx, s.Project.Operator, dir); err != nil {
			s.Project.Log.Noticef("%s stays, and shows in `fr ls`: %s", filepath.Base(dir), ui.OneLine(err))
		}
	}
}
