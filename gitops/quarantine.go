package gitops

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Layout is what git must know of a repository to read its objects.
type Layout struct {
	Format ObjectFormat `json:"format"`
	// Partial means that some objects are missing, and can be fetched from a remote.
	Partial bool `json:"partial"`
}

// LayoutOf reads the layout from a repository's settings.
func LayoutOf(settings []Setting) Layout {
	layout := Layout{Format: SHA1}
	if ObjectFormat(Value(settings, "extensions.objectformat")) == SHA256 {
		layout.Format = SHA256
	}
	layout.Partial = slices.ContainsFunc(settings, func(s Setting) bool {
		return s.Key == "extensions.partialclone" || (strings.HasPrefix(s.Key, "remote.") && strings.HasSuffix(s.Key, ".promisor"))
	})
	return layout
}

// Settings returns the settings that a git folder's own config file needs for this format. It asks for no more than it must, because
// other implementations of git refuse what they don't know.
func (l Layout) Settings() []Setting {
	if l.Format == SHA256 {
		return []Setting{{Key: "core.repositoryformatversion", Value: "1"}, {Key: "extensions.objectformat", Value: string(SHA256)}}
	}
	return []Setting{{Key: "core.repositoryformatversion", Value: "0"}}
}

// Quarantine is a temporary git folder for objects and indexes that are not trusted. It sees the repository's objects, but has no refs,
// no working files, no remote and none of the user's settings.
type Quarantine struct {
	repo   *Repo
	layout Layout
	dir    string
}

// NewQuarantine makes a quarantine in dir, replacing whatever is there. Call Close to remove it.
func (r *Repo) NewQuarantine(dir string, layout Layout) (*Quarantine, error) {
	q := &Quarantine{repo: r, layout: layout, dir: dir}
	err := os.RemoveAll(dir)
	for _, name := range []string{"objects/info", "refs", "empty"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, name), 0o700))
	}
	return q, errors.Join(err, writeFiles(dir, map[string]string{
		"HEAD": string(SymbolicTo(LocalRef("none"))), "config": FormatConfig(layout.Settings()),
		"objects/info/alternates": filepath.Join(r.CommonDir, "objects"),
	}))
}

// Close removes the quarantine.
func (q *Quarantine) Close() { _ = os.RemoveAll(q.dir) }

// Objects returns the folder into which the caller copies loose objects and packs.
func (q *Quarantine) Objects() string { return filepath.Join(q.dir, "objects") }

func (q *Quarantine) git() git {
	return git{
		dir: filepath.Join(q.dir, "empty"), flags: []string{"--git-dir", q.dir, "--work-tree", "."},
		env: []string{
			"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_SHALLOW_FILE=" + filepath.Join(q.repo.CommonDir, "shallow"),
		},
	}
}

// ObjectType is the kind of a git object.
type ObjectType string

// The kinds that callers distinguish.
const (
	CommitObject ObjectType = "commit"
	BlobObject   ObjectType = "blob"
)

// Object is an object's full name and its kind.
type Object struct {
	ID   OID
	Type ObjectType
}

// Find looks up full or abbreviated object names. The result lacks those that name no object.
func (q *Quarantine) Find(ctx context.Context, names []OID) (map[OID]Object, error) {
	return find(ctx, q.git(), names)
}

func find(ctx context.Context, g git, names []OID) (map[OID]Object, error) {
	out, err := g.feed(ctx, oidLines("", names), "cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)")
	found := map[OID]Object{}
	for i, line := range splitOutput(out, "\n") {
		if id, kind, _ := strings.Cut(line, " "); kind != "missing" && kind != "ambiguous" && i < len(names) {
			found[names[i]] = Object{ID: OID(id), Type: ObjectType(kind)}
		}
	}
	return found, err
}

// Admit adds to the repository every object that it lacks, and that is reachable from the tips or from the index, if one is given. Git
// computes each object's name anew, checks its content as `git fsck` does, and then checks that nothing reachable is missing.
// The walk stops at the known objects, whose history the repository must have. The first should be the commit nearest to the index.
func (q *Quarantine) Admit(ctx context.Context, tips []OID, index *Index, known []OID) error {
	revisions := oidLines("", tips) + oidLines("^", known)
	g, walk := q.git(), []string(nil)
	if index != nil {
		g, walk = g.withEnv("GIT_INDEX_FILE="+index.path), []string{"--indexed-objects"}
		if len(known) > 0 {
			revisions += "^" + string(known[0]) + "^{tree}\n"
		}
	}
	if q.layout.Partial {
		g, walk = g.asPartial(), append(walk, "--missing=allow-promisor")
	}
	pack, err := os.Create(filepath.Join(q.dir, "pack"))
	if err != nil {
		return err
	}
	defer pack.Close()
	packing := append([]string{"pack-objects", "--quiet", "--revs", "--local", "--stdout", "--delta-base-offset"}, walk...)
	if err := g.stream(ctx, strings.NewReader(revisions), pack, packing...); err != nil {
		return err
	}
	if err := q.unpack(ctx, pack); err != nil {
		return err
	}
	// A file in the quarantine may lie about its name, so this check sees only the repository's objects.
	_, err = g.withEnv("GIT_OBJECT_DIRECTORY="+filepath.Join(q.repo.CommonDir, "objects")).
		feed(ctx, revisions, append([]string{"rev-list", "--objects", "--quiet", "--stdin"}, walk...)...)
	return err
}

// unpack checks the objects of a pack and stores them in the repository: loose if they are few, as `git fetch` would.
func (q *Quarantine) unpack(ctx context.Context, pack *os.File) error {
	count, err := rewind(pack)
	if err != nil {
		return err
	}
	args := []string{"unpack-objects", "-q", "--strict"}
	switch {
	case count == 0:
		return nil
	case q.layout.Partial: // --strict would also ask for the objects that the clone left out
		args = []string{"index-pack", "--stdin", "--fsck-objects"}
	case count >= fewestInPack:
		args = []string{"index-pack", "--stdin", "--strict"}
	}
	return q.repo.git().withEnv("GIT_NO_LAZY_FETCH=1").stream(ctx, pack, io.Discard, args...)
}
