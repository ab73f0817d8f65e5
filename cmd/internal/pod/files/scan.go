package files

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"fr/cmd/internal/worktree/clone"
	"fr/state/safefs"
)

// Scope widens a scan of a worktree. By itself, that lists what git does not ignore, and what the last scan listed.
type Scope struct {
	// Also has names to list even if they are ignored.
	Also []string
	// Ignored lists all ignored files, except in the folders of Tools.
	Ignored bool
	// Tools has the names of the folders that a tool can make again. If a name has files, one of those must be there to prove it.
	Tools map[string][]string
}

// Scanned is the result of a scan.
type Scanned struct {
	Listing Listing
	// Version names this listing, and OldVersion that of the last scan. Changed is the difference.
	Version, OldVersion string
	Changed             Listing
	// Unreadable names what is listed as it was before, because it can't be read.
	Unreadable []string
}

// memory is what a scan leaves for the next, so that a file is read only if it has changed.
type memory struct {
	Version string
	Listing Listing
	Stamps  map[string]stamp
}

// Load reads what Store wrote. It returns the zero value if that is missing or damaged.
func Load[T any](file string) (value T) {
	data, _ := os.ReadFile(file) // the decoder then fails
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&value) != nil {
		return *new(T)
	}
	return value
}

// Store replaces a file with a value.
func Store[T any](file string, value T) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return safefs.File{Data: data.Bytes(), Mode: 0o600, Temporary: filepath.Base(file) + ".new", SkipSync: true}.Write(file)
}

// Scan lists the tree. No Receive may be under way, since it deletes what a killed one has left.
func (t Tree) Scan(scope Scope) (Scanned, error) {
	old := Load[memory](t.Memory)
	s := &scanner{
		Tree: t, scope: scope, began: time.Now(), old: old, wanted: map[string]bool{}, rules: newRules(t),
		now: memory{Version: old.Version, Listing: make(Listing, len(old.Listing)), Stamps: make(map[string]stamp, len(old.Stamps))},
	}
	for _, name := range scope.Also {
		for ; old.Listing[name].Kind == Absent && !s.wanted[name] && name != "." && name != "/"; name = path.Dir(name) {
			s.wanted[name] = true
		}
	}
	top, err := os.OpenFile(t.Dir, folderFlags, 0)
	if err != nil {
		return Scanned{}, err
	}
	defer top.Close()
	if err := s.walk(top, "", false); err != nil {
		return Scanned{}, err
	}
	changed := s.now.Listing.Since(old.Listing)
	if len(changed) > 0 || old.Version == "" {
		s.now.Version = rand.Text()
	}
	if s.now.Version != old.Version || !maps.Equal(s.now.Stamps, old.Stamps) {
		_ = Store(t.Memory, s.now) // without it, the next scan only takes longer, and a full disk must not keep anyone from freeing it
	}
	return Scanned{s.now.Listing, s.now.Version, old.Version, changed, s.unreadable}, nil
}

// Flush waits until changed files are on the disk. After a power cut, their old content would count as a newer change.
func (t Tree) Flush(changed Listing) {
	if len(changed) > mostSyncedSingly {
		_ = clone.Flush(t.Dir) // not every disk can
		return
	}
	for name, entry := range changed {
		if entry.Kind != File {
			continue
		} else if at, err := t.locate(name, false); err == nil {
			if file, err := openAt(at.dir(), at.base, unix.O_RDONLY|unix.O_NONBLOCK); err == nil {
				_ = errors.Join(file.Sync(), file.Close())
			}
			_ = at.folder.Close()
		}
	}
}

// scanner is the state of one scan.
type scanner struct {
	Tree
	scope      Scope
	began      time.Time
	old, now   memory
	wanted     map[string]bool
	rules      *rules
	unreadable []string
}

// walk lists what is in a folder, whose names start with prefix. inTool means that this is part of a tool's folder.
func (s *scanner) walk(folder *os.File, prefix string, inTool bool) error {
	entries, err := folder.ReadDir(-1)
	if err != nil {
		return err
	}
	if s.scope.Ignored && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == gitFolder }) {
		inTool = false // a tool may have cloned it, but someone may have worked in it since
	}
	for _, entry := range entries {
		name, at := prefix+entry.Name(), place{folder, entry.Name()}
		if strings.HasPrefix(at.base, incoming) {
			_ = unix.Unlinkat(at.dir(), at.base, 0) // the next scan tries again
			continue
		} else if slices.Contains(s.Skip, name) || (s.Excludes == "" && isGitsTemporary(name)) {
			continue
		}
		listed := s.old.Listing[name].Kind != Absent || s.wanted[name] || !s.rules.ignore(name, entry.IsDir())
		isTool := inTool || (s.scope.Ignored && entry.IsDir() && s.isTool(name))
		listed = listed || (s.scope.Ignored && !isTool)
		switch {
		case entry.IsDir() && (listed || s.scope.Ignored):
			err = s.enter(at, name, listed, isTool)
		case listed:
			err = s.add(at, name)
		default:
			continue
		}
		if errors.Is(err, fs.ErrPermission) {
			s.keepAsBefore(name)
		} else if err != nil && !isGone(err) {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func isGitsTemporary(name string) bool {
	return strings.HasSuffix(name, ".lock") || (strings.HasPrefix(name, "objects/") && strings.Contains(name, "/tmp_"))
}

func (s *scanner) enter(at place, name string, listed, isTool bool) error {
	folder, err := openAt(at.dir(), at.base, folderFlags)
	if err != nil {
		return err
	}
	defer folder.Close()
	before := len(s.now.Listing)
	err = s.walk(folder, name+"/", isTool)
	if listed || len(s.now.Listing) > before { // the next scan enters only what is listed
		s.now.Listing[name] = Entry{Kind: Folder}
	}
	return err
}

func (s *scanner) add(at place, name string) error {
	stamp, err := at.stamp()
	if err != nil || stamp.kind() == Special {
		return err
	}
	entry := s.old.Listing[name]
	if stamp != s.old.Stamps[name] {
		if entry, err = at.read(stamp, discard); err != nil {
			return err
		}
	}
	if s.now.Listing[name] = entry; stamp.isSettled(s.began) {
		s.now.Stamps[name] = stamp
	}
	return nil
}

func (s *scanner) keepAsBefore(top string) {
	s.unreadable = append(s.unreadable, top)
	for name, entry := range s.old.Listing {
		if IsUnder(top, name) {
			s.now.Listing[name] = entry
		}
	}
}

func (s *scanner) isTool(folder string) bool {
	proofs, named := s.scope.Tools[path.Base(folder)]
	return named && (len(proofs) == 0 || slices.ContainsFunc(proofs, func(proof string) bool {
		present, _ := safefs.Exists(filepath.Join(s.Dir, folder, proof))
		return present
	}))
}
