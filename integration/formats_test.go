package integration

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

var placeholder = regexp.MustCompile(`@[A-Z_]+@`)

// thaw copies the stored samples in a folder of $WORK to the same places under
// $WORK itself. @NAME@, in a name or a text, stands for that variable. A name's
// ending .base64 or .symlink tells how to read a sample that is not plain text.
func thaw(ts *testscript.TestScript, args []string) {
	fill := func(text string) string {
		return placeholder.ReplaceAllStringFunc(text, func(name string) string {
			value := ts.Getenv(strings.Trim(name, "@"))
			if value == "" {
				ts.Fatalf("nothing is set for %s", name)
			}
			return value
		})
	}
	work := ts.Getenv("WORK")
	samples := filepath.Join(work, args[0])
	ts.Check(filepath.WalkDir(samples, func(sample string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path, text := work+fill(strings.TrimPrefix(sample, samples)), fill(ts.ReadFile(sample))
		if link, ok := strings.CutSuffix(path, ".symlink"); ok {
			ts.Check(os.MkdirAll(filepath.Dir(link), 0o755))
			return os.Symlink(strings.TrimSuffix(text, "\n"), link)
		}
		if binary, ok := strings.CutSuffix(path, ".base64"); ok {
			data, err := base64.StdEncoding.DecodeString(text)
			ts.Check(err)
			return write(binary, string(data))
		}
		return write(path, text)
	}))
}

// digest sets a variable to the first digits of a text's SHA-256. It does not
// ask the product, whose rule for naming files is part of the stored format.
func digest(ts *testscript.TestScript, args []string) {
	digits, err := strconv.Atoi(args[1])
	ts.Check(err)
	sum := sha256.Sum256([]byte(args[2]))
	ts.Setenv(args[0], hex.EncodeToString(sum[:])[:digits])
}
