package container

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/devc"
	"fr/runner"
)

// template is a value with gaps for what must not be stored.
type template []piece

// piece is one of: a text, a variable of the host's with Text as its default, or a secret.
type piece struct {
	Text   string `json:"text,omitempty"`
	Host   string `json:"host,omitempty"`
	Secret string `json:"secret,omitempty"`
}

// fill returns the value, and whether it is fit for a command line.
func (t template) fill(values secrets.Values) (value string, public bool) {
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

// scrub leaves gaps for the secrets in a text. A short one counts only as the
// whole text, since it occurs in other values by chance.
func scrub(text string, values secrets.Values) template {
	const distinctive = 8
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if secret := values[name]; len(secret) >= distinctive || (len(secret) >= distinctive/2 && secret == text) {
			if before, after, found := strings.Cut(text, secret); found {
				return slices.Concat(scrub(before, values), template{{Secret: name}}, scrub(after, values))
			}
		}
	}
	if text == "" {
		return template{}
	}
	return template{{Text: text}}
}

// probe learns the user and environment that `devcontainer exec` would use.
func (c Container) probe(ctx context.Context, m *containerState, id string) error {
	details, err := c.Project.Engine.Inspect(ctx, id)
	if err != nil {
		return err
	}
	remote, err := details.Remote(m.Remote)
	if err != nil {
		return err
	}
	values, err := m.secrets()
	if err != nil {
		return err
	}
	vars, own := c.variables(m.Folder), runner.Environ(details.Config.Env)
	m.ContainerID, m.User, m.Env, m.Unset = id, vars.Expand(remote.User), map[string]template{}, nil

	shell, err := c.login(*m).ShellEnv(ctx, remote.Probe)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		c.Project.Log.Warnf("commands will lack what the login shell of %s sets up; mend it, then use `exec --refresh-env`", m.User)
		c.Project.Log.Verbatim(err.Error())
	}
	// A value that the container was made with may have changed in the file since.
	known := maps.Clone(values)
	for _, name := range m.Baked {
		known[name] = own.Get(name)
	}
	for name, value := range shell {
		if !slices.Contains(own, name+"="+value) {
			m.Env[name] = scrub(value, known)
		}
	}
	for name, raw := range remote.Env {
		var text *string
		if json.Unmarshal(raw, &text) != nil { // a number or a boolean
			text = new(string(raw))
		}
		if text == nil {
			m.Unset = append(m.Unset, name)
			delete(m.Env, name)
			continue
		}
		m.Env[name] = remoteValue(*text, vars, own, known)
	}
	return nil
}

func remoteValue(text string, vars profile.Variables, own runner.Environ, values secrets.Values) template {
	value := template{}
	add := func(text string) { value = append(value, scrub(text, values)...) }
	profile.Scan(vars.ExpandFolders(text), add, func(ref profile.Reference, raw string) {
		switch {
		case ref.FromHost():
			value = append(value, piece{Host: ref.Name, Text: ref.Default})
		case ref.Kind != "containerEnv":
			add(raw)
		case len(own.Without(ref.Name)) == len(own):
			add(ref.Default)
		default:
			add(own.Get(ref.Name))
		}
	})
	return value
}

func (c Container) login(m containerState) devc.Login {
	return devc.Login{Engine: c.Project.Engine, Container: m.ContainerID, User: m.User}
}

// environment fills in a command's variables. From weakest to strongest they
// are the shell's, remoteEnv, the secrets, and extra.
func (m containerState) environment(exec *devc.Exec, extra []string) error {
	values, err := m.secrets()
	if err != nil {
		return err
	}
	var private runner.Environ
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		if value, public := m.Env[name].fill(values); public {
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
	exec.Unset = slices.DeleteFunc(slices.Concat(m.Unset, m.Baked), func(name string) bool {
		_, set := m.Env[name]
		return set || len(private.Without(name)) < len(private)
	})
	return nil
}

func (c Container) variables(containerFolder string) profile.Variables {
	return profile.Variables{LocalFolder: c.Worktree.Dir, ContainerFolder: containerFolder, DevcontainerID: devc.DevcontainerID(c.id())}
}
