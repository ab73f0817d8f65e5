package gitops_test

import (
	"reflect"
	"testing"

	"fr/gitops"
	"fr/integration/testrepo"
)

// newRepo makes a repository with one commit on main, isolated from the settings of whoever runs the test.
func newRepo(t *testing.T) testrepo.Dir {
	t.Helper()
	testrepo.Home(t)
	return testrepo.New(t)
}

func revParse(t *testing.T, dir testrepo.Dir, revision string) gitops.OID {
	t.Helper()
	return gitops.OID(dir.Sh(t, `git rev-parse --verify "$1"`, revision))
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}
