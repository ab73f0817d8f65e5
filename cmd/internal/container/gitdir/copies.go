package gitdir

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// copies is what the ledger knows of the files that only ever go from the host to the container: settings, hooks and ignore rules.
type copies struct {
	// Stamp matches until one of the originals changes.
	Stamp stamps `json:"stamp"`
	// HooksFrom and ExcludesFrom are where the host's settings point, and Hooks names the hooks that were copied.
	HooksFrom    string   `json:"hooks_from"`
	ExcludesFrom string   `json:"excludes_from"`
	Hooks        []string `json:"hooks"`
	// Settings is the digest of the copied settings, and Config that of the container's own config file when git last read it.
	Settings string `json:"settings"`
	Config   string `json:"config"`
	// HostModules is how many submodules noteHostSubmodules has warned of.
	HostModules int `json:"host_modules"`
	// Shallow has the host's shallow roots.
	Shallow []string `json:"shallow"`
}

func personalFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), safefs.ExpandHome("~/.config")), "git", name)
}

// sourcePaths lists the originals of the copies.
func (r *run) sourcePaths() []string {
	hooks := cmp.Or(r.ledger.Copies.HooksFrom, r.realPath("hooks"))
	return append(hooksIn(hooks), hooks, r.realPath("config"), r.realPath("info/exclude"), r.realPath("info/attributes"),
		r.realPath("shallow"), r.realPath("HEAD"), r.realPath(cryptKeys), safefs.ExpandHome("~/.gitconfig"), personalFile("config"),
		cmp.Or(r.ledger.Copies.ExcludesFrom, personalFile("ignore")), filepath.Join(cmp.Or(r.checkout.GitDir, r.repo.CommonDir), "modules"))
}

// refreshCopies copies the files again if an original has changed.
func (r *run) refreshCopies(ctx context.Context) error {
	c := &r.ledger.Copies
	copied, err := readFile(r.inside, copiedConfig)
	if err != nil || (c.Stamp.match() && state.Digest(copied.Data) == c.Settings) {
		return err
	}
	stamp, before := takeStamps(r.sourcePaths()), *c
	all, err := r.repo.CurrentSettings(ctx)
	if err != nil {
		return err
	}
	local := slices.DeleteFunc(slices.Clone(all), func(s gitops.Setting) bool { return !s.Local })
	c.HooksFrom, c.ExcludesFrom = hostPath(gitops.Value(local, "core.hookspath")), hostPath(gitops.Value(all, "core.excludesfile"))
	r.ledger.Layout = gitops.LayoutOf(all)
	r.noteHostSubmodules()

	// Git in the container then refuses to switch to the base checkout's branch, as it would on the host.
	head := gitops.SymbolicTo(headsPrefix + "fr-none")
	if r.hostRefs.Head != "" && gitops.Value(all, "core.bare") != "true" {
		head = gitops.SymbolicTo(r.hostRefs.Head)
	}
	// With the operator's personal ignore rules, `git add -A` adds the same files as on the host.
	personal, _ := os.ReadFile(cmp.Or(c.ExcludesFrom, personalFile("ignore")))
	excludes, _ := os.ReadFile(r.realPath("info/exclude"))
	attributes, _ := os.ReadFile(r.realPath("info/attributes"))
	err = errors.Join(r.writeLoose("HEAD", head), r.writeConfig(ctx, all), r.copyHooks(), r.copyShallow(ctx), r.copyCryptKeys(),
		r.inside.Write("info/exclude", File{Data: string(personal) + "\n" + string(excludes)}),
		r.inside.Write("info/attributes", File{Data: string(attributes)}))
	c.Stamp = stamp
	if err != nil || c.HooksFrom != before.HooksFrom || c.ExcludesFrom != before.ExcludesFrom {
		c.Stamp = ""
	}
	return err
}

func hooksIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // the folder may be missing
	var paths []string
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".sample") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// copyHooks copies the host's hooks, and removes earlier copies whose original is gone. They are copied instead of mounted, because tools
// that install hooks must be able to write there. The host's links are followed, because the container does not have their targets.
func (r *run) copyHooks() (err error) {
	entries, _ := fs.ReadDir(r.inside, ".")
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "hooks" && !entry.IsDir() }) {
		return nil // the container has linked the folder to hooks of its own
	}
	var names []string
	var copyDir func(from, to string)
	copyDir = func(from, to string) {
		for _, source := range hooksIn(from) {
			name := path.Join(to, filepath.Base(source))
			if info, statErr := os.Lstat(source); statErr == nil && info.IsDir() {
				copyDir(source, name)
			} else if info, statErr := os.Stat(source); statErr == nil && info.Mode().IsRegular() {
				data, readErr := os.ReadFile(source)
				names = append(names, name)
				err = errors.Join(err, readErr, r.inside.Write(name, File{Data: string(data), Executable: info.Mode()&0o111 != 0}))
			}
		}
	}
	copyDir(cmp.Or(r.ledger.Copies.HooksFrom, r.realPath("hooks")), "hooks")
	for _, name := range r.ledger.Copies.Hooks {
		if !slices.Contains(names, name) {
			err = errors.Join(err, r.inside.Remove(name))
		}
	}
	r.ledger.Copies.Hooks = names
	return errors.Join(err, r.inside.MakeFolder("hooks"))
}

// copyShallow gives the container the host's shallow roots, and leaves it those that it has fetched itself.
func (r *run) copyShallow(ctx context.Context) error {
	text, _ := os.ReadFile(r.realPath("shallow")) // most repositories have none
	host, before := strings.Fields(string(text)), r.ledger.Copies.Shallow
	file, err := readFile(r.inside, "shallow")
	if err != nil || slices.Equal(host, before) {
		return err
	}
	if err := r.supplyHistory(ctx, before, host); err != nil {
		return err
	}
	roots := append(slices.DeleteFunc(strings.Fields(file.Data), func(id string) bool { return slices.Contains(before, id) }), host...)
	r.ledger.Copies.Shallow = host
	if len(roots) == 0 {
		return r.inside.Remove("shallow")
	}
	return r.inside.Write("shallow", File{Data: strings.Join(roots, "\n") + "\n"})
}
