package clone

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"fr/state/safefs"
)

// Inventory is what a folder held at one time: each name, with the size and the time of a file or link.
type Inventory map[string]string

// TakeInventory lists a folder. It does not enter a .git folder.
func TakeInventory(dir string) (Inventory, error) {
	found := Inventory{}
	return found, walk(dir, func(name, stamp string) bool { found[name] = stamp; return true })
}

// walk visits all under a folder, and enters a subfolder if visit returns true. The stamp of a folder is "".
func walk(dir string, visit func(name, stamp string) bool) error {
	return filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		name, _ := safefs.Within(dir, file)
		if err != nil || name == "." {
			return err
		} else if entry.IsDir() {
			if enter := visit(name, ""); !enter || entry.Name() == ".git" {
				return filepath.SkipDir
			}
			return nil
		}
		info, err := os.Lstat(file)
		if err == nil {
			visit(name, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
		}
		return err
	})
}

// Since compares the folder with its inventory. skip makes Tree copy only what is new. changed lists the files that were there, and have
// been written since.
func (before Inventory) Since(dir string) (skip func(name string) bool, changed []string, _ error) {
	holdsNew := map[string]bool{}
	err := walk(dir, func(name, stamp string) bool {
		old, existed := before[name]
		if existed && old != stamp {
			changed = append(changed, name)
		}
		for parent := path.Dir(name); !existed && !holdsNew[parent]; parent = path.Dir(parent) {
			holdsNew[parent] = true
		}
		return existed
	})
	return func(name string) bool {
		_, existed := before[name]
		return existed && !holdsNew[name]
	}, changed, err
}
