// Command layers checks the imports of fr's packages against the layer table in
// docs/architecture.md. It runs in the project's root.
package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

const tableFile = "docs/architecture.md"

// processStarters may be imported by runner alone, and by the helper, which runs in a pod.
var processStarters = []string{"os/exec", "github.com/go-cmd/cmd"}

func main() {
	problems, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "layers:", err)
		os.Exit(2)
	}
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, "layers:", problem)
	}
	if len(problems) > 0 {
		os.Exit(1)
	}
}

func run() ([]string, error) {
	page, err := os.ReadFile(tableFile)
	if err != nil {
		return nil, err
	}
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("list the packages: %w", err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		if paths := strings.Fields(line); !strings.HasPrefix(paths[0], "fr/integration") {
			imports[paths[0]] = paths[1:]
		}
	}
	return check(readTable(string(page)), imports), nil
}

// readTable returns the row of each package that the first column of the table under "## Layers" names.
func readTable(page string) map[string]int {
	_, section, _ := strings.Cut(page, "\n## Layers\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := map[string]int{}
	for row, firstCell := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(section, -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(firstCell, -1) {
			rows[name[1]] = row
		}
	}
	return rows
}

// tableName is how the table spells an import path of this module.
func tableName(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, "fr/"), "cmd/internal/")
}

// check returns what is wrong, given each package's row and each package's imports.
func check(rows map[string]int, imports map[string][]string) []string {
	var problems []string
	missing := maps.Clone(rows)
	for path, imported := range imports {
		name := tableName(path)
		delete(missing, name)
		row, listed := rows[name]
		if !listed {
			problems = append(problems, fmt.Sprintf("%s is not in the layer table; add it to %s", name, tableFile))
			continue
		}
		for _, other := range imported {
			if name != "runner" && name != "pod/helper" && slices.Contains(processStarters, other) {
				problems = append(problems, fmt.Sprintf("%s imports %s, but only runner may start a process", name, other))
			}
			if otherRow, listed := rows[tableName(other)]; strings.HasPrefix(other, "fr/") && (!listed || otherRow < row) {
				problems = append(problems, fmt.Sprintf("%s imports %s, which is not in its row or one below", name, tableName(other)))
			}
		}
	}
	for name := range missing {
		problems = append(problems, fmt.Sprintf("%s is in the layer table but does not exist; remove it from %s", name, tableFile))
	}
	slices.Sort(problems)
	return problems
}
