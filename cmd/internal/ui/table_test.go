package ui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fr/integration/testrepo"
)

func TestATableFitsTheTerminal(t *testing.T) {
	header := []string{"ID", "BRANCH", "STATE", "PORTS", "DETAIL"}
	rows := [][]string{
		{"1", "feature/a-long-name", "running", "3000->3000 80->8080", "the worktree has uncommitted work"},
		{"2", "日本", "stopped", "-", ""},
	}
	for name, test := range map[string]struct {
		width int
		want  string
	}{
		"everything just fits": {88, `
ID  BRANCH               STATE    PORTS                DETAIL
1   feature/a-long-name  running  3000->3000 80->8080  the worktree has uncommitted work
2   日本                 stopped  -
`},
		"the widest column moves below": {87, `
ID  BRANCH               STATE    PORTS
1   feature/a-long-name  running  3000->3000 80->8080
  detail: the worktree has uncommitted work
2   日本                 stopped  -
`},
		"values below wrap at spaces, and empty ones are left out": {32, `
ID  BRANCH               STATE
1   feature/a-long-name  running
  ports: 3000->3000 80->8080
  detail: the worktree has
          uncommitted work
2   日本                 stopped
`},
		"a key column narrows to its title, and no value is truncated": {10, `
ID  BRANCH  STATE
1   feature/a-long-name
            running
  ports: 3000->3000
         80->8080
  detail: the
          worktree
          has
          uncommitted
          work
2   日本    stopped
`},
	} {
		var out strings.Builder
		writeFitted(&out, header, rows, test.width)
		if got := "\n" + out.String(); got != test.want {
			t.Errorf("%s: got%swant%s", name, got, test.want)
		}
	}
}

func TestOneLongBranchLeavesRoomForTheNeeds(t *testing.T) {
	got := "\n" + TableText([]string{"BRANCH", "NEEDS"}, [][]string{
		{"feat/cart", "conflict overlap ci_failed unpushed"}, {"feature/a-name-from-a-ticket-system", "merged"},
	}, 40)
	want := `
BRANCH     NEEDS
feat/cart  conflict overlap ci_failed
           unpushed
feature/a-name-from-a-ticket-system
           merged
`
	if got != want {
		t.Errorf("got%swant%s", got, want)
	}
}

func TestATableInAFileHasTabsAndNoHeader(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "table"))
	testrepo.Must(t, err)
	defer file.Close()
	testrepo.Must(t, Table(file, []string{"ID", "DETAIL"}, [][]string{{"1", "a\tb\n"}, {"2", ""}}))
	got, err := os.ReadFile(file.Name())
	if want := "1\ta\\tb\\n\n2\t\n"; err != nil || string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
