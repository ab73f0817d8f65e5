package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/devc"
	"fr/runner"
)

// envValue is a variable's value as it is stored. Secrets and the host's variables must not be stored, so it only
// names them.
type envValue []piece

// piece is one part of an envValue: literal text, a host variable with Text as its default, or a secret.
type piece struct {
	Text   string `json:"text,omitempty"`
	Host   string `json:"host,omitempty"`
	Secret string `json:"secret,omitempty"`
}

// expand returns the value. public reports that it contains no secret and no host variable, and so may
// appear on a command line.
func (t envValue) expand(values secrets.Values) (value string, public bool) {
	public = true
	for _, p := range t {
		switch {
		case p.Host != "":
			value, public = value+profile.Reference{Name: p.Host, Default: p.Text}.HostValue(), false
		case p.Secret != "":
			value, public = value+values[p.Secret], false
		default:
			value += p.Text
		}
	}
	return value, public
}

// without replaces the named host variables with their defaults.
func (t envValue) without(names []string) envValue {
	for i := range t {
		if slices.Contains(names, t[i].Host) {
			t[i].Host = ""
		}
	}
	return t
}

// redact turns text into an envValue in which each secret is replaced by its name. A secret of 4 to 7 bytes is replaced
// only if it is the whole text, and a shorter one never, because short strings occur in other values by chance.
func redact(text string, values secrets.Values) envValue {
	const distinctive = 8
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if secret := values[name]; len(secret) >= distinctive || (len(secret) >= distinctive/2 && secret == text) {
			if before, after, found := strings.Cut(text, secret); found {
				return slices.Concat(redact(before, values), envValue{{Secret: name}}, redact(after, values))
			}
		}
	}
	if text == "" {
		return envValue{}
	}
	return envValue{{Text: text}}
}

// probeEnv finds the user and the environment that `devcontainer exec` would use, and sets them in saved.
func (c Container) probeEnv(ctx context.Context, saved *containerState, id string) error {
	details, err := c.Project.Engine.Inspect(ctx, id)
	if err != nil {
		return err
	}
	remote, err := details.Remote(saved.Remote)
	if err != nil {
		return err
	}
	saved.ContainerID, saved.User = id, c.variables(*saved).Expand(remote.User)
	return c.probeWith(ctx, saved, remote, details.Config.Env)
}

// probeWith is the part of probeEnv that follows once the user, and the container's own variables, are known.
func (c Container) probeWith(ctx context.Context, saved *containerState, remote devc.Remote, own runner.Environ) error {
	values, err := saved.secrets()
	if err != nil {
		return err
	}
	vars := c.variables(*saved)
	shell, err := c.login(*saved).ShellEnv(ctx, remote.Probe)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err = c.blameStop(ctx, saved.ContainerID, err); errors.Is(err, devc.ErrNotRunning) || link.IsLost(err) {
		return err
	} else if err != nil {
		c.Project.Log.Warnf("the login shell of %s failed, so commands will lack the variables that it sets; "+
			"fix its start-up files, then use `exec --refresh-env`", saved.User)
		c.Project.Log.Verbatim(err.Error())
	}
	// A secret may have changed in its file since the container was created, so redact the value that the container
	// has.
	known := maps.Clone(values)
	for _, name := range saved.ContainerSecrets {
		known[name] = own.Get(name)
	}
	saved.Env, saved.Unset = map[string]envValue{}, nil
	for name, value := range shell {
		if !slices.Contains(own, name+"="+value) {
			saved.Env[name] = redact(value, known)
		}
	}
	for name, raw := range remote.Env {
		var text *string
		if json.Unmarshal(raw, &text) != nil { // a number or a boolean
			text = new(string(raw))
		}
		if text == nil {
			saved.Unset = append(saved.Unset, name)
			delete(saved.Env, name)
			continue
		}
		saved.Env[name] = remoteEnvValue(*text, vars, own, known).without(saved.Withheld)
	}
	return nil
}

// remoteEnvValue turns a value of remoteEnv into an envValue. It expands the folder variables, and
// ${containerEnv:NAME} from own, the container's environment. Host variables are left to be expanded for each command.
func remoteEnvValue(text string, vars profile.Variables, own runner.Environ, values secrets.Values) envValue {
	value := envValue{}
	add := func(text string) { value = append(value, redact(text, values)...) }
	profile.Scan(vars.ExpandFolders(text), add, func(ref profile.Reference, raw string) {
		switch {
		case ref.FromHost():
			value = append(value, piece{Host: ref.Name, Text: ref.Default})
		case ref.Kind != "containerEnv":
			add(raw)
		case !isSet(own, ref.Name):
			add(ref.Default)
		default:
			add(own.Get(ref.Name))
		}
	})
	return value
}

func (c Container) login(saved containerState) devc.Login {
	return c.loginTo(saved.ContainerID, saved.User)
}

// loginTo is login for any container of the workspace.
func (c Container) loginTo(id, user string) devc.Login {
	return devc.Login{Engine: c.Project.Engine, Container: id, User: user, Remote: c.remote, Gate: c.gate()}
}

func (c Container) gate() devc.Gate { return devc.Gate(c.Worktree.Runtime()) }

// setEnv sets the variables of a command. From lowest to highest precedence, they come from the login shell, remoteEnv,
// the secrets, and extra. A secret that was removed from its file is unset, although the container still has it.
func (s containerState) setEnv(exec *devc.Exec, extra []string) error {
	values, err := s.secrets()
	if err != nil {
		return err
	}
	var private runner.Environ
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if value, public := s.Env[name].expand(values); public {
			exec.Env = append(exec.Env, name+"="+value)
		} else {
			private = append(private, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		private = private.With(name + "=" + values[name])
	}
	for _, entry := range extra {
		if name, _, _ := strings.Cut(entry, "="); secrets.ValidName(name) {
			private = private.With(entry)
		} else {
			exec.Env = append(exec.Env, entry)
		}
	}
	exec.Private = private
	exec.Unset = slices.DeleteFunc(slices.Concat(s.Unset, s.ContainerSecrets), func(name string) bool {
		_, set := s.Env[name]
		return set || isSet(private, name)
	})
	return nil
}

// isSet reports whether env has the variable, even with an empty value.
func isSet(env runner.Environ, name string) bool { return len(env.Without(name)) < len(env) }

func (c Container) variables(saved containerState) profile.Variables {
	return profile.Variables{
		LocalFolder: c.Worktree.Dir, LocalName: cmp.Or(saved.Name, c.slug()), ContainerFolder: saved.Folder,
		DevcontainerID: devc.DevcontainerID(c.idLabel()),
	}
}

// slug returns the name of the worktree's folder. The first release presented it to profiles as the repository's.
func (c Container) slug() string { return filepath.Base(c.Worktree.MadeAt()) }
