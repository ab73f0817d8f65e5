package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"fr/integration/testrepo"
)

const docs = "../../../docs/"

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	testrepo.Must(t, err)
	return string(data)
}

func printed(t *testing.T, args ...string) string {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	testrepo.Must(t, err)
	defer out.Close()
	if code := Run(t.Context(), args, Streams{In: os.Stdin, Out: out, Err: os.Stderr}); code != exitOK {
		t.Fatalf("fr %v exited with %d", args, code)
	}
	return read(t, out.Name())
}

func TestReferenceIsCurrent(t *testing.T) {
	if printed(t, "manual", "markdown") != read(t, docs+"reference.md") {
		t.Error("docs/reference.md is stale; run `make docs`")
	}
}

func TestEachCommandHasAnExample(t *testing.T) {
	commands := regexp.MustCompile(`(?m)^## fr (.+)$`).FindAllStringSubmatch(printed(t, "manual", "markdown"), -1)
	if len(commands) == 0 {
		t.Fatal("the manual has no commands")
	}
	for _, command := range commands {
		_, examples, _ := strings.Cut(printed(t, append(strings.Fields(command[1]), "--help")...), "Examples:")
		if name := strings.Fields(command[1])[0]; !strings.Contains(examples, "fr "+name) {
			t.Errorf("the help of fr %s has no example", command[1])
		}
	}
}

func TestEachRefusalCodeIsExplained(t *testing.T) {
	page := read(t, docs+"errors.md")
	for _, code := range regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(read(t, "../refusal/codes.go"), -1) {
		if !strings.Contains(page, "`"+code[1]+"`") {
			t.Errorf("docs/errors.md lacks %s", code[1])
		}
	}
}

func TestLinksInDocsResolve(t *testing.T) {
	pages, err := filepath.Glob(docs + "*.md")
	testrepo.Must(t, err)
	for _, page := range append(pages, docs+"../README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(link[2], "-", "[- ]") + `\??$`)
			if text := strings.ReplaceAll(read(t, target), "'", ""); link[2] != "" && !heading.MatchString(text) {
				t.Errorf("%s links to %s, which has no such heading", page, link[0])
			}
		}
	}
}
