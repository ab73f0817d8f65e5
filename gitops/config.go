package gitops

import (
	"context"
	"slices"
	"strings"
)

// Setting is one line of git's configuration.
type Setting struct {
	// Key has its section and name in lower case.
	Key, Value string
	// Local is set if the setting comes from the repository's configuration, not the user's or the system's.
	Local bool
}

// Settings lists all settings in git's order, in which the last value of a key wins. The list is cached, so it
// may lack a later change, even one made through this Repo.
func (r *Repo) Settings(ctx context.Context) ([]Setting, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	if r.settings == nil {
		r.settings, err = r.CurrentSettings(ctx)
	}
	return r.settings, err
}

// CurrentSettings is like Settings, but always asks git.
func (r *Repo) CurrentSettings(ctx context.Context) ([]Setting, error) {
	// Without withHooks, the list would include fr's own options that disable hooks.
	out, err := r.git().withHooks(true).run(ctx, "config", "--list", "--show-scope", "-z")
	if err != nil {
		return nil, err
	}
	var settings []Setting
	for pair := range slices.Chunk(splitOutput(out, "\x00"), 2) {
		scope := pair[0]
		settings = append(settings, parseSetting(pair[len(pair)-1], scope == "local" || scope == "worktree"))
	}
	return settings, nil
}

// SettingsIn lists the settings in one of a repository's config files. It does not follow includes.
func SettingsIn(ctx context.Context, file string) ([]Setting, error) {
	out, err := git{dir: "/"}.run(ctx, "config", "--file", file, "--no-includes", "--list", "-z")
	return parseLocalSettings(out), err
}

// Value returns the last value of a key, which is the one that git uses, or "". The key's section and name must
// be in lower case.
func Value(settings []Setting, key string) string {
	for _, setting := range slices.Backward(settings) {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

// parseLocalSettings parses what `git config -z` prints for one of a repository's files.
func parseLocalSettings(out string) []Setting {
	var settings []Setting
	for _, entry := range splitOutput(out, "\x00") {
		settings = append(settings, parseSetting(entry, true))
	}
	return settings
}

func parseSetting(entry string, local bool) Setting {
	key, value, given := strings.Cut(entry, "\n")
	if !given {
		value = "true"
	}
	return Setting{Key: key, Value: value, Local: local}
}

// FormatConfig returns the text of a config file with these settings.
func FormatConfig(settings []Setting) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var text strings.Builder
	for _, setting := range settings {
		section, name, _ := strings.Cut(setting.Key, ".")
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			section, name = section+` "`+escape.Replace(name[:dot])+`"`, name[dot+1:]
		}
		text.WriteString("[" + section + "]\n\t" + name + ` = "` + escape.Replace(setting.Value) + "\"\n")
	}
	return text.String()
}

// SetInFile sets a key in one config file, and leaves the rest of the file as it is.
func SetInFile(ctx context.Context, file, key, value string) error {
	return git{dir: "/"}.finishing().do(ctx, "config", "--file", file, "--replace-all", key, value)
}

// configure changes the repository's own settings.
func (r *Repo) configure(ctx context.Context, args ...string) error {
	return r.git().finishing().do(ctx, append([]string{"config", "--local"}, args...)...)
}

// ParseConfig lists the settings in the text of a config file. It does not follow includes.
func ParseConfig(ctx context.Context, text string) ([]Setting, error) {
	out, err := git{dir: "/"}.feed(ctx, text+"\n", "config", "--file", "-", "--no-includes", "--list", "-z")
	return parseLocalSettings(out), err
}
