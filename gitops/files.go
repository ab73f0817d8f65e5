package gitops

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"fr/state/safefs"
)

// readSmallFile reads one of git's one-line files. A container may have replaced it with a link, a pipe or a
// huge file, and each of those is an error.
func readSmallFile(path string) (string, error) {
	data, err := safefs.ReadFileNoFollow(path, 8<<10)
	return string(data), err
}

// readPathFile reads a file that holds a path after a prefix. A relative path is resolved against base.
func readPathFile(file, prefix, base string) (string, error) {
	text, err := readSmallFile(file)
	target := strings.TrimRight(strings.TrimPrefix(text, prefix), "\r\n")
	if !filepath.IsAbs(target) {
		target = filepath.Join(base, target)
	}
	return target, err
}

// writeText opens a file for writing with extra flags, such as os.O_APPEND, and writes text to it.
func writeText(path string, flags int, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// writeFiles writes private files into a temporary folder. files maps each name to its content.
func writeFiles(dir string, files map[string]string) (err error) {
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return err
}
