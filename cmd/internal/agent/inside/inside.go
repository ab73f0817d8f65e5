// Package inside runs a whole harness in a workspace's container, with its prompts off. The network there is closed, and the key to the
// model's API stays on the host.
package inside

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/cmd/internal/workspace/session"
	"fr/runner"
)

// placeholderSuffix ends each placeholder. It has the 20 characters by which Claude Code remembers a key that it may use.
const placeholderSuffix = "-placeholder-from-fr"

// Agent is a harness that can be started in a container, with the login that the user has for it.
type Agent struct {
	name harness.Name
	kit  kit
	user account
	// args are the user's arguments. Without any, the workspace's last conversation is resumed, unless fresh is set.
	args  []string
	fresh bool
}

// New finds the user's login, and refuses an agent that can't run inside any container. It reads nothing from a worktree.
func New(h harness.Harness, args []string, fresh bool) (Agent, error) {
	found, supported := kits[h.Name]
	if !supported {
		return Agent{}, refusal.New(refusal.Usage, "%s can't run inside the container; claude, codex and opencode can", h.Name).
			Then("leave out --inside, so that only its commands run there")
	}
	user, err := found.findAccount(args)
	if err == nil {
		err = user.check(h.Name)
	}
	return Agent{name: h.Name, kit: found, user: user, args: args, fresh: fresh}, err
}

// Run runs the agent on the given streams until it ends, and returns its exit code.
func (a Agent) Run(ctx context.Context, w workspace.Workspace, stdin, stdout, stderr *os.File) (int, error) {
	hold, err := w.Hold(ctx)
	if err != nil {
		return 0, err
	}
	defer hold.Release()
	command, finish, err := a.Start(ctx, w)
	if err != nil {
		return 0, err
	}
	defer finish()
	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, stderr
	return w.Exec(ctx, command)
}

// Start readies the container and lends the key. It returns the command that runs the agent, and the function to call once that has ended.
func (a Agent) Start(ctx context.Context, w workspace.Workspace) (_ workspace.Command, finish func(), failure error) {
	none, box := workspace.Command{}, w.Container()
	if err := a.checkWorkspace(ctx, w, box); err != nil {
		return none, nil, err
	}
	defer func() {
		if failure != nil {
			failure = box.ExplainIfStopped(ctx, failure)
		}
	}()
	r := run{Agent: a, Workspace: w, box: box, folders: container.AgentFoldersOf(w.Project.Home, w.Runtime())}
	r.id, r.home = "run-"+strings.ToLower(rand.Text()), path.Join(r.folders.Home.Inside, string(a.name))
	program, err := r.findProgram(ctx)
	if err != nil {
		return none, nil, err
	}
	if r.root, err = box.Root(); err != nil {
		return none, nil, err
	}
	resumes, err := r.fillHome(ctx)
	if err != nil {
		return none, nil, fmt.Errorf("give %s its home in the container: %w", a.name, err)
	}
	loan := a.user.Loan
	loan.Placeholder = rand.Text() + placeholderSuffix
	address, endLoan, err := box.Lend(ctx, loan)
	if err != nil {
		return none, nil, err
	}
	began := time.Now()
	if err := errors.Join(w.MarkUnreviewed(ctx), r.note(ctx, session.Working)); err != nil {
		endLoan()
		return none, nil, err
	}
	options, env := a.user.connect(place{home: r.home, root: r.root, address: address, placeholder: loan.Placeholder})
	args := a.args
	if resumes = resumes && len(args) == 0 && !a.fresh; resumes {
		args = a.kit.resume
		w.Project.Log.Noticef("resuming the last conversation here; --new starts another")
	}
	w.Project.Log.Noticef("starting %s in the container of %s, with its prompts off; %s stays on this machine",
		a.name, w.Record.Branch, a.user.keySource)
	stopCheckpoints := checkpoint.Watch(ctx, w, string(a.name), checkpoint.Interval)
	return workspace.Command{Args: slices.Concat([]string{program}, options, args), Dir: ".", Env: env}, func() {
		stopCheckpoints()
		endLoan()
		r.finish(context.WithoutCancel(ctx), began)
	}, nil
}

// run is one start of an agent.
type run struct {
	Agent
	workspace.Workspace
	box     container.Container
	folders container.AgentFolders
	id      string
	// home is the harness's own folder, and root the worktree, in the container.
	home, root string
}

// note makes the agent show in `fr ls`, and keeps `down` from taking it for an ordinary job.
func (r run) note(ctx context.Context, activity session.Activity) error {
	self, err := runner.Self()
	if err != nil {
		return err
	}
	return session.AgentIn(r.Runtime(), r.id).Update(ctx, activity != session.Gone, func(note *session.AgentNote) {
		note.Harness, note.Inside, note.Launched = string(r.name), true, true
		note.Process, note.Namespace = self.ProcessID, runner.Namespace()
		note.Set(activity)
	})
}

func (r run) finish(ctx context.Context, began time.Time) {
	_ = r.note(ctx, session.Gone) // one whose process has ended counts as gone anyway
	if denied := r.box.DeniedSince(ctx, began); len(denied) > 0 {
		r.Project.Log.Noticef("the closed network denied %s; see `%s`",
			ui.ShortList(denied), runner.Join("fr", "network", "log", "-b", r.Record.Branch))
	}
}
