package policy

import (
	"fmt"
	"path/filepath"
	"testing"

	"fr/cmd/internal/repo"
	"fr/integration/testrepo"
)

func TestAudit(t *testing.T) {
	const lease = `mkdir -p .fr-leases/run; echo '*' >.fr-leases/.gitignore; echo result >.fr-leases/run/out;`
	for _, row := range []struct{ name, before, after, want string }{
		{"nothing", "", "echo more >>a; echo new >b; ln -s a link; ln -s missing dangling", ""},
		{"a staged link", "", "ln -s .. up; git add up; rm up", "blocked worktree_escape up;"},
		{"a file turned into a link", "", "rm a; ln -s / a", "blocked worktree_escape a;"},
		{"an old link", "ln -s / old", "", ""},
		{"an old link, redirected", "ln -s a old", "ln -sf .. old", "blocked worktree_escape old;"},
		{"a link through an old link", "ln -s / old", "ln -s old/missing new", "blocked worktree_escape new;"},
		{"a database that only HEAD still has", "", "touch x.sqlite; git add .; git commit -qm x; git rm -q x.sqlite",
			"blocked runtime_state_included x.sqlite;"},
		{"an old database", "touch fixture.sqlite", "", "warning runtime_state_included fixture.sqlite;"},
		{"a login", "", "mkdir .codex; touch .codex/auth.json", "blocked generated_state_promotion .codex/auth.json;"},
		{"a lease's artifact over a tracked file", "", lease + "cp .fr-leases/run/out a", "blocked generated_state_promotion a;"},
		{"other bytes of the same length", "", lease + "echo RESULT >b", ""},
		{"source copied to a lease", "echo result >b", lease, ""},
		{"a package", "",
			lease + "cp .fr-leases/run/out ../dist/x; mkdir -p ../dist/.claude/logs; touch ../dist/.claude/logs/1 ../dist/app.js",
			"blocked generated_state_promotion logs;blocked generated_state_promotion x;"},
	} {
		t.Run(row.name, func(t *testing.T) {
			home := testrepo.Home(t)
			dir := testrepo.New(t)
			dir.Sh(t, row.before+"\nmkdir ../dist; git add -A; git commit -q --allow-empty -m before")
			p, err := repo.Operator{Home: home}.Open(t.Context(), string(dir))
			testrepo.Must(t, err)
			checkout, err := Locate(t.Context(), p, "")
			testrepo.Must(t, err)
			_, err = checkout.Mark(t.Context())
			testrepo.Must(t, err)
			dir.Sh(t, row.after)
			findings, err := checkout.Audit(t.Context(), []string{dir.Path("../dist")})
			testrepo.Must(t, err)
			var got string
			for _, finding := range findings {
				if filepath.IsAbs(finding.Path) {
					finding.Path = filepath.Base(finding.Path)
				}
				got += fmt.Sprintf("%s %s %s;", finding.Status, finding.Kind, finding.Path)
			}
			if got != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}
