package install

import (
	"slices"
	"strings"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
	"fr/runner"
)

// purpose is what a harness gets fr's hooks for.
type purpose int

const (
	// guarding leaves the agent's commands on the host.
	guarding purpose = iota
	// routing sends them to the container, once the session is in a workspace.
	routing
	// launching is routing for a session that is in its workspace from the start.
	launching
)

// registration is an entry in a harness's settings that runs one of fr's hooks at an event.
type registration struct {
	event, matcher string
	// words is the hook's command. Direct means that the harness runs it without a shell.
	words  []string
	direct bool
	// timeout is in the harness's unit.
	timeout int
	// blocks means that the step is to be stopped if the hook fails.
	blocks bool
}

func (r registration) command() string { return runner.Join(r.words...) }

// hookList collects the registrations for one harness.
type hookList struct {
	harness harness.Harness
	program string
	all     []registration
}

// add does nothing if the harness has no such event.
func (l *hookList) add(event string, tools []string, hook agent.Hook, seconds int, flags ...string) {
	r := registration{event: event, matcher: strings.Join(tools, "|"), words: []string{l.program, "hook", string(hook)}, timeout: seconds}
	if l.harness.Name != harness.Default.Name {
		r.words = append(r.words, "--harness", string(l.harness.Name))
	}
	if l.harness.Milliseconds {
		r.timeout *= 1000
	}
	r.words = append(r.words, flags...)
	r.blocks = hook == agent.BeforeCommand && len(flags) > 0 && l.harness.Routing.Way == harness.ByRewriting
	if event != "" {
		l.all = append(l.all, r)
	}
}

// registrations lists the entries for a harness. An install's program is "fr", since a project's settings are shared with other machines.
func registrations(h harness.Harness, use purpose, program string) []registration {
	l, on, tools := hookList{harness: h, program: program}, h.Events, h.Tools
	var route []string
	if use != guarding {
		route = []string{"--route"}
	}
	l.add(on.BeforeTool, tools.Edit, agent.EditGate, 10, route...)
	l.add(on.BeforeTool, tools.Shell, agent.BeforeCommand, 20, route...)
	if use != guarding && tools.Read != nil {
		l.add(on.BeforeTool, tools.Read, agent.BeforeRead, 10, route...)
	}
	if use != launching {
		l.add(on.AfterTool, tools.Shell, agent.SessionBind, 10, route...)
		l.add(on.SlashCommand, nil, agent.Sentinel, 10)
	}
	if use != launching && tools.Skill != nil {
		l.add(on.AfterTool, tools.Skill, agent.Sentinel, 10)
	}
	l.add(on.SessionStart, nil, agent.SessionStart, 10, route...)
	if use != guarding {
		l.add(on.SubagentStart, nil, agent.SessionStart, 10, route...)
	}
	l.add(on.SessionEnd, nil, agent.SessionUnbind, 2)
	if on.Prompt != "" {
		l.add(on.Prompt, nil, agent.AgentWorking, 10)
		l.add(on.AfterTool, slices.Concat(tools.Edit, tools.Asking), agent.AgentWorking, 10)
	}
	for _, event := range []string{on.TurnEnd, on.Permission, on.Notification} {
		l.add(event, nil, agent.AgentWaiting, 10)
	}
	l.add(on.WorktreeCreate, nil, agent.WorktreeCreate, 1800, route...) // it may have to build an image
	l.add(on.WorktreeRemove, nil, agent.WorktreeRemove, 300, "--strict")
	return l.all
}

// everRegistered lists the entries that any release's install may have made.
func everRegistered(h harness.Harness) []registration {
	l, on := hookList{harness: h, program: "fr"}, h.Events
	for _, hook := range []agent.Hook{agent.BashGuard, agent.PushGuard} {
		l.add(on.BeforeTool, h.Tools.Shell[:1], hook, 0)
	}
	if h.Tools.Skill == nil {
		l.add(on.AfterTool, h.Tools.Shell[:1], agent.Sentinel, 0)
	}
	l.add(on.AfterTool, h.Tools.Shell[:1], agent.SessionBind, 0)
	l.add(on.WorktreeRemove, nil, agent.WorktreeRemove, 0)
	return slices.Concat(l.all, registrations(h, guarding, "fr"), registrations(h, routing, "fr"))
}

// replacedBy lists the entries of earlier installs that are not among those wanted.
func replacedBy(h harness.Harness, wanted []registration) []registration {
	return slices.DeleteFunc(everRegistered(h), func(old registration) bool {
		return slices.ContainsFunc(wanted, func(r registration) bool {
			return r.event == old.event && r.matcher == old.matcher && r.command() == old.command()
		})
	})
}
