package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state/safefs"
)

const (
	ignoreName = ".gitignore"
	// maxRules is the size of the largest file of rules that is recorded.
	maxRules = 1 << 20
)

// ignoreRules are the rules that applied to a state, and that its files don't have.
type ignoreRules struct {
	// Outer has the user's global rules, and then those of info/exclude.
	Outer []byte `json:"outer,omitempty"`
	// Ignored has the .gitignore files that are themselves ignored.
	Ignored []ignoreFile `json:"ignored,omitempty"`
}

type ignoreFile struct {
	Path    snapshot.Name `json:"path"`
	Content []byte        `json:"content"`
}

// listUntracked returns the untracked files that git does not ignore, and the ignored .gitignore files whose rules apply.
func listUntracked(ctx context.Context, checkout gitops.Checkout) (untracked []string, ignored []ignoreFile, _ error) {
	names, err := checkout.UntrackedAndIgnoreFiles(ctx)
	if err != nil {
		return nil, nil, err
	}
	rules, isIgnored := map[string][]byte{}, map[string]bool{}
	var unsure []string
	for _, name := range names {
		if path.Base(name) != ignoreName {
			continue
		}
		if info, err := os.Lstat(filepath.Join(checkout.Dir, name)); err == nil && info.Mode().IsRegular() { // git follows no link
			rules[name], _ = safefs.ReadFileIn(checkout.Dir, name, maxRules) // and passes over a file that it can't read
		}
		// Nothing overrides a last rule of "*". Tools end theirs with that, so git is rarely asked.
		if isIgnored[name] = strings.HasSuffix("\n"+strings.TrimRight(string(rules[name]), "\n"), "\n*"); !isIgnored[name] {
			unsure = append(unsure, name)
		}
	}
	confirmed, err := checkout.IgnoredAmong(ctx, unsure)
	for _, name := range confirmed {
		isIgnored[name] = true
	}
	for _, name := range names {
		if isIgnored[name] {
			ignored = append(ignored, ignoreFile{Path: snapshot.Name(name), Content: rules[name]})
		} else {
			untracked = append(untracked, name)
		}
	}
	return untracked, ignored, err
}

// readOuterRules starts git only if one of the usual config files has changed.
func (s Store) readOuterRules(ctx context.Context, checkout gitops.Checkout) ([]byte, error) {
	git, personal := s.w.Project.Git, filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), safefs.ExpandHome("~/.config")), "git")
	saved, key, now := cache(s.file("excludes.cache")), "", time.Now()
	for _, config := range []string{
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), safefs.ExpandHome("~/.gitconfig")), filepath.Join(personal, "config"),
		filepath.Join(git.CommonDir, "config"),
	} {
		if info, err := os.Stat(config); err == nil {
			key += snapshot.Stamp(info, now) + " "
		}
	}
	setting, known := saved.read(key)
	if !known {
		settings, err := git.CurrentSettings(ctx)
		if err != nil {
			return nil, err
		}
		setting = []byte(gitops.Value(settings, "core.excludesfile"))
		saved.write(key, setting)
	}
	globalFile := cmp.Or(safefs.ExpandHome(string(setting)), filepath.Join(personal, "ignore"))
	var global []byte
	if filepath.IsAbs(globalFile) {
		global, _ = safefs.ReadFile(globalFile, maxRules) // git too passes over one that it can't read
	} else {
		global, _ = safefs.ReadFileIn(checkout.Dir, globalFile, maxRules)
	}
	local, _ := safefs.ReadFile(filepath.Join(git.CommonDir, "info", "exclude"), maxRules)
	return joinRules(global, local), nil
}

// joinRules makes one file of two. The rules of the second win.
func joinRules(first, second []byte) []byte {
	const byteOrderMark = "\ufeff" // git skips it only at the start of a file
	return slices.Concat(first, []byte("\n"), bytes.TrimPrefix(second, []byte(byteOrderMark)))
}

// dropIgnored takes the files out of present that a checkpoint lacks and its own rules cover, such as a .env that was there all along. It
// makes the folder rulesDir.
func (s Store) dropIgnored(ctx context.Context, checkout gitops.Checkout, then target, present snapshot.Files, rulesDir string) error {
	extra := maps.Clone(present)
	maps.DeleteFunc(extra, func(name string, _ gitops.Entry) bool { return then.all[name].Exists() })
	if len(extra) == 0 {
		return nil
	}
	files, err := then.ignoreFilesFor(ctx, extra)
	if err != nil {
		return s.refuseDamaged(then.record.ID, err)
	}
	rules, err := snapshot.Create(rulesDir, then.record.Contents.Format())
	if err != nil {
		return err
	}
	defer rules.Close()
	rules.Durable = false
	for name, text := range files {
		if err := rules.Put(name, snapshot.Content{Reader: bytes.NewReader(text), Mode: 0o600, Size: int64(len(text))}); err != nil {
			return err
		}
	}
	ignored, err := checkout.IgnoredBy(ctx, rulesDir, extra.Names())
	tracked := then.index(then.committed)
	for _, name := range ignored {
		if len(tracked[name]) == 0 { // a file that was in the index, but not on disk, was not ignored
			delete(present, name)
		}
	}
	return err
}

// ignoreFilesFor returns .gitignore files with all the rules that the checkpoint had for some files.
func (t target) ignoreFilesFor(ctx context.Context, files snapshot.Files) (map[string][]byte, error) {
	rules := map[string][]byte{}
	for _, file := range t.Rules.Ignored {
		rules[string(file.Path)] = file.Content
	}
	var held []string
	for dir := range files.Folders() {
		if name := path.Join(dir, ignoreName); t.all[name].Regular() {
			held = append(held, name)
		}
	}
	err := t.all.Extract(ctx, t.trial.Store(), held, func(name string, content snapshot.Content) (err error) {
		rules[name], err = io.ReadAll(content)
		return err
	})
	rules[ignoreName] = joinRules(t.Rules.Outer, rules[ignoreName])
	return rules, err
}
