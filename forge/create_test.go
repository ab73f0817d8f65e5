package forge_test

import (
	"maps"
	"path/filepath"
	"slices"

	"fr/forge"
	"fr/integration/forgebed"
)

func testCreate(f *fixture) {
	f.addRepo()
	// tea takes its text from files, and splits an argument at commas.
	scratch := filepath.Join(f.home, "tmp, with a comma")
	writeFile(f.T, filepath.Join(scratch, "keep"), "", 0o600)
	f.Setenv("TMPDIR", scratch)

	want := map[string][]brief{}
	for i, request := range []forge.Request{
		{Branch: "2", Title: `Say "a, b" and 'c', k=v`, Body: "One, two\n\n\t\"three\" \\n $HOME `id` {owner} :repo <é>\n\n"},
		{Branch: "@at,comma=1", Title: "@missing-file", Body: "@-"},
		{Branch: `q"uo'te){owner}$x`, Title: "--help", Body: "- item", Draft: true},
		{Branch: "null", Title: "123"},
		{Branch: "fix/é#1&a+b%20", Title: "true", Body: "null"},
	} {
		request.Base = forgebed.DefaultBranch
		want[request.Branch] = []brief{{i + 1, forge.Open, f.push(request.Branch, "file")}}
		created, err := f.forge.Create(f.Context(), request)
		f.check(err)
		f.wantPRs(map[string][]forge.PR{"created": {created}}, map[string][]brief{"created": want[request.Branch]})

		got, err := f.repo.PR(created.Number)
		f.check(err)
		sent := forgebed.PR{
			State: forge.Open, Branch: request.Branch, Base: request.Base, Title: request.Title, Body: request.Body, Draft: request.Draft,
		}
		if got != sent {
			f.Errorf("the server has %#v\nwant %#v", got, sent)
		}
	}
	// "1" is a PR's number but no branch, and branch "2" is not PR 2's.
	f.wantPRs(f.lookup(slices.AppendSeq([]string{"1", "NULL", "-dash", "fix"}, maps.Keys(want))...), want)

	if left, err := filepath.Glob(filepath.Join(scratch, "fr-*")); err != nil || len(left) > 0 {
		f.Errorf("temporary files are left: %v, %v", left, err)
	}
}

func testCreateRefused(f *fixture) {
	f.addRepo()
	create := func(branch, base, title string) error {
		_, err := f.forge.Create(f.Context(), forge.Request{Branch: branch, Base: base, Title: title})
		return err
	}
	wantError(f.T, create("", "main", "Title"), "required")
	wantError(f.T, create("topic", "", "Title"), "required")
	wantError(f.T, create("topic", "main", ""), "required")
	wantError(f.T, create("topic", "main", "latin1-\xe9"), "not valid UTF-8")
	f.wantRequests(0)

	wantError(f.T, create("topic", "main", "Not pushed"), "opening a PR in "+f.site.Host+"/"+f.repo.Path)
	f.push("topic", "file")
	f.open("topic")
	wantError(f.T, create("topic", "main", "Again"), "already exists")
}
