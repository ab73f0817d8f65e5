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
	// Local means that it is the repository's own, not the user's or the system's.
	Local bool
}

// Settings lists all settings in git's order, in which the last of a key wins.
// They are read once, so a change made through this Repo may be missing.
func (r *Repo) Settings(ctx context.Context) ([]Setting, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.settings != nil {
		return r.settings, nil
	}
	var err error
	r.settings, err = r.CurrentSettings(ctx)
	return r.settings, err
}

// CurrentSettings is Settings as they are now.
func (r *Repo) CurrentSettings(ctx context.Context) ([]Setting, error) {
	g := r.git()
	g.keepsHooks = true // or the flags that turn them off would be listed
	out, err := g.run(ctx, "config", "--list", "--show-scope", "-z")
	if err != nil {
		return nil, err
	}
	var settings []Setting
	for pair := range slices.Chunk(splitOutput(out, "\x00"), 2) {
		setting := parseSetting(pair[len(pair)-1])
		setting.Local = pair[0] == "local" || pair[0] == "worktree"
		settings = append(settings, setting)
	}
	return settings, nil
}

// SettingsIn lists the settings of one file of a repository, without those that it includes.
func SettingsIn(ctx context.Context, file string) ([]Setting, error) {
	out, err := git{dir: "/"}.run(ctx, "config", "--file", file, "--no-includes", "--list", "-z")
	var settings []Setting
	for _, entry := range splitOutput(out, "\x00") {
		setting := parseSetting(entry)
		setting.Local = true
		settings = append(settings, setting)
	}
	return settings, err
}

// Value returns the setting that counts for a key in lower case, or "".
func Value(settings []Setting, key string) string {
	for _, setting := range slices.Backward(settings) {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

func parseSetting(entry string) Setting {
	key, value, given := strings.Cut(entry, "\n")
	if !given {
		value = "true"
	}
	return Setting{Key: key, Value: value}
}

// FormatConfig writes settings as a config file.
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
