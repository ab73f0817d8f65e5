package landed_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/landed"
	"fr/gitops"
	"fr/state"
)

func TestNeverAFalseLanded(t *testing.T) {
	defaultFlags(t, map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"})
	parent := t.TempDir()
	var notLanded, undecided, ancestors int
	var clean, conflicted tally
	rapid.Check(t, func(t *rapid.T) {
		s := tell(t)
		switch answer, truth := s.check(parent), s.truth(); {
		case truth == owed && answer.Landed:
			t.Fatalf("landed by %s, though the branch has changes that main never had", answer.How)
		case truth == owed:
			notLanded++
		case truth == coincident:
			undecided++
		case answer.How == landed.Ancestry:
			ancestors++
		case s.conflicted:
			conflicted.count(answer)
		default:
			clean.count(answer)
		}
	})
	t.Logf("not landed: %d; coincident: %d; landed by ancestry: %d; without conflicts: %v; with conflicts: %v",
		notLanded, undecided, ancestors, clean, conflicted)
	// Always saying no would pass the property. The seed is fixed, so the rate is the same in every run.
	if clean.all >= 100 && clean.missed*100 >= clean.all {
		t.Errorf("landings without conflicts: %v", clean)
	}
}

// tally counts the answers about branches that did land.
type tally struct{ all, missed int }

func (c *tally) count(answer landed.Answer) {
	c.all++
	if !answer.Landed {
		c.missed++
	}
}

func (c tally) String() string { return fmt.Sprintf("%d of %d missed", c.missed, c.all) }

// defaultFlags sets the flags that the command line does not.
func defaultFlags(t *testing.T, values map[string]string) {
	flag.Visit(func(given *flag.Flag) { delete(values, given.Name) })
	for name, value := range values {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
}

func (s *story) check(parent string) landed.Answer {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	out, err := importHistory(dir, fmt.Sprintf("%sget-mark :%d\nget-mark :%d\n", s.out.String(), s.topic.mark, s.main.mark))
	if err != nil {
		s.t.Fatal(err)
	}
	tip, head, _ := strings.Cut(strings.TrimSpace(out), "\n")
	question := landed.Question{Tip: gitops.OID(tip), Default: gitops.OID(head)}
	answer, err := landed.Check(s.t.Context(), repo.Operator{Home: state.Home{Cache: dir}}.ProjectAt(dir), question)
	if err != nil {
		s.t.Fatal(err)
	}
	return answer
}
