package container

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/gitops"
	"fr/state/safefs"
)

//go:embed scripts/links.sh
var linksScript string

//go:embed scripts/check.sh
var checkScript string

// finding is the first word of a line that those scripts print.
type finding string

const (
	unlinked    finding = "unlinked"
	unprotected finding = "unprotected"
	absent      finding = "absent"
	unwritable  finding = "unwritable"
	gitFailed   finding = "git-failed"
	sawHead     finding = "head"
)

// observed is what a container that has just started shows of the workspace.
type observed struct {
	user  string
	found map[finding][]string
	// head is the commit that the host has checked out, or "" if the container may rightly have another.
	head gitops.OID
}

// check links the worktree's other names in a container that has just started, and refuses the container unless its mounts work. An engine
// can start one whose mounts are empty, detached or writable, and report no error.
func (c Container) check(ctx context.Context, saved containerState, id string) error {
	seen, err := c.observe(ctx, saved, id)
	if err != nil {
		return fmt.Errorf("check the container's mounts: %w", c.blameStop(ctx, id, err))
	}
	if missing := seen.found[unlinked]; len(missing) > 0 && saved.Phase == creating {
		c.Project.Log.Warnf("the worktree is at %s in the container, but no link to it could be made at %s",
			saved.Root, ui.ShortList(missing))
	}
	refused := seen.judge(c.Owner)
	if len(seen.found[unwritable]) > 0 && len(seen.found[absent])+len(seen.found[unprotected]) == 0 {
		refused = cmp.Or(c.refuseOnRootlessDocker(ctx, seen.user), refused)
	}
	// Only a command in the container can mend its git, and one of the first release was never held to this check.
	tolerable := saved.Phase != creating && len(seen.found[absent])+len(seen.found[unprotected]) == 0 &&
		(saved.Name == "" || len(seen.found[unwritable]) == 0)
	if refused == nil {
		return nil
	} else if tolerable {
		c.Project.Log.Warnf("%s", strings.Join(append([]string{refused.Message}, refused.Details...), " "))
		return nil
	}
	return refused
}

func (c Container) observe(ctx context.Context, saved containerState, id string) (seen observed, err error) {
	var onHost conc.WaitGroup
	var head gitops.OID
	onHost.Go(func() {
		if checkout, err := c.Worktree.Checkout(); err == nil && checkout.GitDir != "" && c.GitDir().Sync(ctx) == nil {
			head, _ = checkout.Head(ctx) // if it is unknown, any commit passes
		}
	})
	user, output, err := c.runScripts(ctx, saved, id)
	onHost.Wait()
	seen = observed{user: user, head: head, found: map[finding][]string{}}
	for line := range strings.Lines(output) {
		kind, detail, _ := strings.Cut(strings.TrimSpace(line), " ")
		seen.found[finding(kind)] = append(seen.found[finding(kind)], detail)
	}
	return seen, err
}

// runScripts runs linksScript as root, and checkScript as the container's user. For root, one call does both.
func (c Container) runScripts(ctx context.Context, saved containerState, id string) (user, output string, _ error) {
	details, err := c.Project.Engine.Inspect(ctx, id)
	if err != nil {
		return "", "", err
	}
	remote, err := details.Remote(saved.Remote)
	if err != nil {
		return "", "", err
	}
	login := c.loginTo(id, c.variables(saved).Expand(remote.User))
	root, script := login, linksScript
	root.User = "0"
	if isRoot(login.User) {
		script = "(\n" + linksScript + ")\n" + checkScript
	}
	output, err = root.Script(ctx, script, slices.Concat([]string{saved.Root}, c.otherNames(saved), []string{"--"}, saved.Protected)...)
	if err != nil || (isRoot(login.User) && !strings.Contains(output, "safe.directory")) {
		return login.User, output, err
	}
	ofLinks := regexp.MustCompile(`(?m)^(`+string(unlinked)+`|`+string(unprotected)+`) .*\n`).FindAllString(output, -1)
	output, err = c.checkAsUser(ctx, saved, login, root)
	return login.User, strings.Join(ofLinks, "") + output, err
}

// checkAsUser runs checkScript, and runs it again after mending what can be mended.
func (c Container) checkAsUser(ctx context.Context, saved containerState, login, root devc.Login) (string, error) {
	output, err := login.Script(ctx, checkScript, saved.Root)
	if uid, found := unmappedUser(output); err == nil && found && saved.Phase == creating {
		if err := grantAccess(c.Worktree.Dir, uid); err != nil { // the second look reports the outcome
			c.Project.Log.Tracef("give %s access to the worktree: %v", login.User, err)
		}
		output, err = login.Script(ctx, checkScript, saved.Root)
	}
	// Git before 2.38 does not take this setting from the environment, and a profile's own GIT_CONFIG_COUNT replaces fr's.
	if err == nil && strings.Contains(output, "safe.directory") {
		_, _ = root.Script(ctx, `git config --system --add safe.directory '*'`) // the second look shows whether it worked
		output, err = login.Script(ctx, checkScript, saved.Root)
	}
	return output, err
}

// unmappedUser returns the id of a user whom checkScript found unable to write, if it is not root and means the same user on the host.
func unmappedUser(output string) (uint32, bool) {
	own, _ := os.ReadFile("/proc/self/uid_map") // without it, no id is known to mean the same
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 2 && finding(words[0]) == unwritable {
			uid, err := strconv.ParseUint(words[1], 10, 32)
			return uint32(uid), err == nil && uid != 0 && slices.Equal(words[2:], strings.Fields(string(own)))
		}
	}
	return 0, false
}

// otherNames returns the paths that lead to the worktree in the container, besides its real one there: its path on the host, and those of
// the repository and of the worktree's folder under /workspaces. None is in a folder that fr mounts.
func (c Container) otherNames(saved containerState) []string {
	names := []string{c.Worktree.Dir, "/workspaces/" + c.slug(), "/workspaces/" + c.variables(saved).LocalName}
	return slices.DeleteFunc(names, func(name string) bool {
		_, inWorktree := safefs.Within(saved.Root, name)
		return inWorktree
	})
}

// judge returns the first thing that is wrong, or nil.
func (o observed) judge(owner Owner) *refusal.Error {
	broken := func(format string, args ...any) *refusal.Error {
		return refusal.New(refusal.BadMounts, "in the container of %s, %s", owner.Name(), fmt.Sprintf(format, args...))
	}
	mountCure := fmt.Sprintf("check that the profile mounts nothing over it, and that the engine shares this machine's files. "+
		"With Docker Desktop, restart it. Then run `%s`", owner.Remedy(Rebuild))
	switch head := strings.Join(o.found[sawHead], ""); {
	case len(o.found[absent]) > 0:
		return broken("the worktree is missing from %s", o.found[absent][0]).Then("%s", mountCure)
	case len(o.found[unprotected]) > 0:
		return broken("these mounts must be read-only, but are missing or writable:").Listing(o.found[unprotected]...).Then("%s", mountCure)
	case len(o.found[unwritable]) > 0:
		return broken("the user %s can't write to the worktree", o.user).
			Then(`don't mount the worktree read-only, or else set "remoteUser": "root". Then run `+"`%s`",
				owner.Remedy(Rebuild))
	case len(o.found[gitFailed]) > 0 && o.head != "":
		return broken("git fails:").Listing(o.found[gitFailed]...).
			Then("check the image's git, and the profile's mounts and GIT_ variables. Then run `%s`", owner.Remedy(Rebuild))
	case head != "" && o.head != "" && head != string(o.head):
		return broken("git sees the commit %s, and not the worktree's %s", gitops.OID(head).Short(), o.head.Short()).
			Then("check the profile's mounts and GIT_ variables. Then run `%s`", owner.Remedy(Rebuild))
	}
	return nil
}

func enforcesSELinux() bool {
	mode, _ := os.ReadFile("/sys/fs/selinux/enforce") // most hosts have no such file
	return string(mode) == "1"
}
