package workspace

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/ui"
	"fr/forge"
	"fr/gitops"
	"fr/runner"
)

// PushCheck says where a push would go, and which of the operator's credentials are present in the container.
type PushCheck struct {
	Branch  string   `json:"branch"`
	Remotes []Remote `json:"remotes"`
	// Backend is the kind of forge, "none" or "unknown".
	Backend  string  `json:"backend"`
	SSHAgent Finding `json:"ssh_agent_in_container"`
	// Credentials names the keys, login files and variables found in the container.
	Credentials []string `json:"credentials_in_container"`
	Guidance    string   `json:"guidance"`
}

// Remote is a remote of the repository, without any password.
type Remote struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// Finding is the result of looking for something in a container.
type Finding struct {
	// Present is nil when there was no running container to look in.
	Present *bool  `json:"present"`
	Detail  string `json:"detail"`
}

// credentialsScript looks for credentials in a container. It prints only their names, never their values. Its arguments
// are the paths of login files, relative to the home folder.
const credentialsScript = `
if [ -S "${SSH_AUTH_SOCK-}" ]; then echo "agent SSH_AUTH_SOCK leads to the socket $SSH_AUTH_SOCK"
elif [ -n "${SSH_AUTH_SOCK-}" ]; then echo "no-agent SSH_AUTH_SOCK is set, and leads to no socket"
else echo "no-agent SSH_AUTH_SOCK is not set"; fi
for name; do [ -e "$HOME/$name" ] && echo "file $HOME/$name"; done
for key in "$HOME"/.ssh/*; do [ -f "$key" ] && grep -qs 'PRIVATE KEY' "$key" && echo "file $key"; done
awk 'BEGIN { for (name in ENVIRON) if (ENVIRON[name] != "") print "variable " name }' 2>/dev/null ||
	env | sed -n 's/^\([A-Z_]*\)=..*/variable \1/p'
exit 0`

func (w Workspace) pushCheck(ctx context.Context, container ContainerStatus) *PushCheck {
	check := &PushCheck{
		Branch: w.Record.Branch, Remotes: []Remote{}, Backend: "none", Credentials: []string{},
		Guidance: "push from the host, with `" + w.CommandLine("push") + "`",
	}
	settings, err := w.Project.Git.Settings(ctx)
	for _, setting := range settings {
		name, isRemote := strings.CutPrefix(setting.Key, "remote.")
		if name, isURL := strings.CutSuffix(name, ".url"); isRemote && isURL {
			check.Remotes = append(check.Remotes, Remote{Name: name, URL: gitops.WithoutCredentials(setting.Value)})
		}
	}
	if server, forgeErr := w.Project.Forge(ctx); cmp.Or(err, forgeErr) != nil {
		check.Backend = "unknown"
	} else if server != nil {
		check.Backend = string(server.Repository().Kind)
	}
	switch container {
	case ContainerNone:
		check.SSHAgent = Finding{Present: new(false), Detail: "there is no container: commands have this environment's identity"}
	case ContainerRunning:
		w.findCredentials(ctx, check)
	default:
		check.SSHAgent.Detail = "not checked: the container is " + string(container)
	}
	return check
}

// findCredentials runs credentialsScript in the running container, and adds the results to check.
func (w Workspace) findCredentials(ctx context.Context, check *PushCheck) {
	found, err := w.box().Script(ctx, credentialsScript, approval.LoginFiles...)
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		failure.Command.Args = failure.Command.Args[:1] // keep the long script out of the error message
	}
	if err != nil {
		check.SSHAgent.Detail = "not checked: " + ui.OneLine(err)
		return
	}
	for line := range strings.Lines(found) {
		switch kind, detail, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case kind == "agent" || kind == "no-agent":
			check.SSHAgent = Finding{Present: new(kind == "agent"), Detail: detail}
		case kind == "file" || (kind == "variable" && forge.IsTokenVariable(detail)):
			check.Credentials = append(check.Credentials, detail)
		}
	}
}
