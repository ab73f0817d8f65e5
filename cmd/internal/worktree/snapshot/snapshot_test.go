package snapshot_test

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/integration/testrepo"
)

var oddNames = []string{"-dash", "new\nline", "bad\xff", `"quoted"`, `back\slash *`, "ü/日本語", " space "}

func open(t *testing.T, dir testrepo.Dir) *snapshot.Folder {
	t.Helper()
	folder, err := snapshot.Open(string(dir), gitops.SHA1)
	testrepo.Must(t, err)
	t.Cleanup(folder.Close)
	return folder
}

// newFolder opens a temporary folder that a script has filled.
func newFolder(t *testing.T, script string, args ...string) (testrepo.Dir, *snapshot.Folder) {
	t.Helper()
	dir := testrepo.Dir(t.TempDir())
	dir.Sh(t, script, args...)
	return dir, open(t, dir)
}

// writeOddFiles adds files of each kind, and with every odd name that the file system allows.
func writeOddFiles(t *testing.T, dir testrepo.Dir) {
	t.Helper()
	dir.Sh(t, `printf 'a\r\nb\n' >crlf; printf '\0\377' >binary; : >empty; echo run >run; chmod +x run; ln -s ../nowhere link`)
	dir.Write(t, "deep/er/large", strings.Repeat("0123456789", 30_000))
	for _, name := range oddNames {
		if name == "bad\xff" && os.WriteFile(dir.Path(name), nil, 0o666) != nil { // macOS allows only UTF-8
			continue
		}
		dir.Write(t, name, name)
	}
}

func text(content string, mode fs.FileMode) snapshot.Content {
	return snapshot.Content{Reader: strings.NewReader(content), Mode: mode, Size: int64(len(content))}
}

func expectContents(t *testing.T, dir testrepo.Dir, want map[string]string) {
	t.Helper()
	got := dir.Contents(t)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if got[name] != want[name] {
			t.Fatalf("%q is %.80q, want %.80q", name, got[name], want[name])
		}
	}
}

func TestReadGivesTheEntriesThatGitWould(t *testing.T) {
	testrepo.Home(t)
	for _, format := range []gitops.ObjectFormat{gitops.SHA1, gitops.SHA256} {
		dir := testrepo.Dir(t.TempDir())
		writeOddFiles(t, dir)
		dir.Sh(t, `git init -q --object-format="$1"; git add .; git commit -qm all; mkfifo pipe`, string(format))
		want, err := dir.Repo(t).Store().Tree(t.Context(), gitops.OID(dir.Sh(t, "git rev-parse HEAD")))
		testrepo.Must(t, err)
		folder, err := snapshot.Open(string(dir), format)
		testrepo.Must(t, err)
		t.Cleanup(folder.Close)

		got, err := folder.Read(t.Context(), append(snapshot.Files(want).Names(), "missing", "missing/file", "deep", "pipe", "run/file"))
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %q, %v\nwant %q", format, got, err, want)
		}
	}
}

func TestCopyKeepsBytesAndPermissions(t *testing.T) {
	source, from := newFolder(t, `echo secret >private; chmod 600 private; echo >shared; chmod 666 shared; echo >fixed; chmod 444 fixed`)
	writeOddFiles(t, source)
	want := source.Contents(t)
	dest, to := newFolder(t, "")

	files, err := from.Copy(t.Context(), slices.Collect(maps.Keys(want)), to)
	if err != nil || len(files) != len(want) {
		t.Fatalf("copied %q, %v", files.Names(), err)
	}
	expectContents(t, dest, want)
	testrepo.Must(t, to.Verify(t.Context(), files))
}

func TestCopyOverwritesNothing(t *testing.T) {
	_, from := newFolder(t, "echo new >a")
	dest, to := newFolder(t, "echo mine >a")
	if _, err := from.Copy(t.Context(), []string{"a"}, to); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
	dest.Expect(t, "cat a", "mine")
}

func TestVerifyFindsEveryKindOfDamage(t *testing.T) {
	for name, damage := range map[string]string{
		"other bytes of the same size and time": "touch -r a stamp; echo two >a; touch -r stamp a",
		"a missing file":                        "rm a",
		"a new executable bit":                  "chmod +x a",
		"a link to the same bytes":              "mv a b; ln -s b a",
	} {
		t.Run(name, func(t *testing.T) {
			_, from := newFolder(t, "echo one >a")
			dest, to := newFolder(t, "")
			files, err := from.Copy(t.Context(), []string{"a"}, to)
			testrepo.Must(t, err)
			dest.Sh(t, damage)
			if err := to.Verify(t.Context(), files); err == nil || !strings.Contains(err.Error(), dest.Path("a")) {
				t.Errorf("got %v, want an error that names the file", err)
			}
		})
	}
}

func TestBlockedPathsAreNeitherReadNorWritten(t *testing.T) {
	outside, _ := newFolder(t, "echo secret >f")
	dir, folder := newFolder(t, `mkdir real; echo mine >real/f; ln -s real inside; ln -s "$1" outside; echo >file`, string(outside))
	before := dir.Contents(t)
	for _, name := range []string{"inside/f", "outside/f", "file/f", "inside/new/f"} {
		if files, err := folder.Read(t.Context(), []string{name}); err != nil || len(files) > 0 {
			t.Errorf("Read(%s) gave %q, %v", name, files, err)
		}
		entry, err := folder.Stream(name, func(snapshot.Content) error { return errors.New("it was read") })
		if err != nil || entry.Exists() {
			t.Errorf("Stream(%s) gave %q, %v", name, entry, err)
		}
		_, err = folder.Lstat(name)
		for method, err := range map[string]error{
			"Lstat": err, "Put": folder.Put(name, text("new", 0o644)), "MakeFolder": folder.MakeFolder(name), "Touch": folder.Touch(name),
		} {
			if !errors.Is(err, snapshot.ErrBlocked) || !snapshot.IsAbsent(err) {
				t.Errorf("%s(%s) gave %v", method, name, err)
			}
		}
		testrepo.Must(t, folder.Remove(name))
	}
	expectContents(t, dir, before)
	outside.Expect(t, "ls -A; cat f", "f\nsecret")
}

func TestPathsOutsideTheFolderAreErrors(t *testing.T) {
	parent, _ := newFolder(t, "mkdir in; echo secret >f")
	folder := open(t, testrepo.Dir(parent.Path("in")))
	for _, name := range []string{"../f", "d/../../f", parent.Path("f")} {
		_, err := folder.Read(t.Context(), []string{name})
		for method, err := range map[string]error{"Read": err, "Put": folder.Put(name, text("new", 0o644)), "Remove": folder.Remove(name)} {
			if err == nil || snapshot.IsAbsent(err) {
				t.Errorf("%s(%s) gave %v", method, name, err)
			}
		}
	}
	parent.Expect(t, "cat f; ls -A in", "secret")
}

func TestPutReplacesALinkAndNotItsTarget(t *testing.T) {
	dir, folder := newFolder(t, "echo mine >real; chmod 644 real; ln -s real link; ln -s real .temporary; echo old >file")
	testrepo.Must(t, folder.PutVia(".temporary", "link", text("new", 0o600)))
	testrepo.Must(t, folder.Put("file", text("real", fs.ModeSymlink)))
	testrepo.Must(t, folder.Put("new/folder/run", text("run", 0o777)))
	expectContents(t, dir, map[string]string{
		"real": "-rw-r--r-- mine\n", "link": "-rw------- new", "file": "link real", "new/folder/run": "-rwxrwxrwx run",
	})
}

// readerFunc lets a test look at the folder in the middle of a write.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(data []byte) (int, error) { return f(data) }

func TestPutIsAtomic(t *testing.T) {
	dir, folder := newFolder(t, "echo old >a")
	before := dir.Contents(t)
	for name, rest := range map[string]io.Reader{
		"fails": iotest.ErrReader(errors.New("broken")), "is too short": strings.NewReader(""), "is too long": strings.NewReader("longer"),
	} {
		content := snapshot.Content{Reader: io.MultiReader(strings.NewReader("ne"), rest), Mode: 0o644, Size: 3}
		if folder.Put("a", content) == nil {
			t.Errorf("content that %s was accepted", name)
		}
		expectContents(t, dir, before)
	}

	halfway := ""
	look := readerFunc(func([]byte) (int, error) {
		halfway = dir.Sh(t, "cat a")
		return 0, io.EOF
	})
	content := snapshot.Content{Reader: io.MultiReader(strings.NewReader("ne"), look, strings.NewReader("w")), Mode: 0o644, Size: 3}
	testrepo.Must(t, folder.Put("a", content))
	if halfway != "old" {
		t.Errorf("during the write the file held %q", halfway)
	}
	expectContents(t, dir, map[string]string{"a": "-rw-r--r-- new"})
}

func TestStoreLoadAndExtractKeepRawBytes(t *testing.T) {
	testrepo.Home(t)
	dir := testrepo.New(t)
	dir.Sh(t, `git config filter.lossy.clean 'sed d'; echo '* text=auto filter=lossy' >.gitattributes`)
	writeOddFiles(t, dir)
	repo, folder := dir.Repo(t), open(t, dir)
	const ref, showGitState = "refs/fr/test", "git rev-parse HEAD; cksum .git/index"
	gitState := dir.Sh(t, showGitState)

	var parent snapshot.Commit
	for _, edit := range []string{"", "rm -r a deep empty; mkdir a; echo in >a/in; echo file >deep; chmod -x run; ln -sf crlf link"} {
		dir.Sh(t, edit)
		scan, err := snapshot.NewScan(t.Context(), repo.Here, parent.Files)
		testrepo.Must(t, err)
		files, err := scan.Read(t.Context(), folder)
		testrepo.Must(t, err)
		stored, err := folder.Store(t.Context(), repo.Store(), ref, parent, files)
		testrepo.Must(t, err)
		dir.Expect(t, "git log -1 --format=%H:%P "+ref, string(stored.ID+":"+parent.ID))

		loaded, err := snapshot.Load(t.Context(), repo.Store(), stored.ID)
		if err != nil || !maps.Equal(loaded.Files, files) || !maps.Equal(stored.Files, files) {
			t.Fatalf("loaded %q, %v\nstored %q\nwant %q", loaded.Files, err, stored.Files, files)
		}
		dest, to := newFolder(t, "")
		testrepo.Must(t, loaded.Files.Extract(t.Context(), repo.Store(), loaded.Files.Names(), to.Put))
		expectContents(t, dest, dir.Contents(t))
		parent = stored
	}
	dir.Expect(t, showGitState, gitState)
}

func TestRestoreOverwritesOnlyReplaceableFiles(t *testing.T) {
	_, from := newFolder(t, "mkdir d; for name in new same edited replaceable folder d/f; do echo saved >$name; done")
	dest, to := newFolder(t, "echo saved >same; echo mine >edited; echo old >replaceable; mkdir folder; ln -s folder d")
	saved, err := from.Read(t.Context(), []string{"new", "same", "edited", "replaceable", "folder", "d/f"})
	testrepo.Must(t, err)
	got, err := from.Restore(t.Context(), saved, to, func(name string) bool { return name != "edited" })
	if err != nil || !slices.Equal(got.Written, []string{"new", "replaceable"}) || !slices.Equal(got.Same, []string{"same"}) ||
		!slices.Equal(got.Conflicts, []string{"d/f", "edited", "folder"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	dest.Expect(t, "cat new replaceable edited; ls -A folder", "saved\nsaved\nmine")
}

func TestNamesSurviveJSON(t *testing.T) {
	var got []snapshot.Name
	want := snapshot.Names(oddNames)
	stored, err := json.Marshal(want)
	testrepo.Must(t, err)
	if err := json.Unmarshal(stored, &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if data, err := json.Marshal(snapshot.Name("d/plain")); err != nil || string(data) != `"d/plain"` {
		t.Errorf("an ordinary name is stored as %s, %v", data, err)
	}
}
