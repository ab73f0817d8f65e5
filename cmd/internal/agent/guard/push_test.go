package guard

import (
	"strings"
	"testing"

	"fr/integration/testrepo"
)

func TestTheBranchesThatACommandPushes(t *testing.T) {
	f := newFixture(t)
	f.base.Sh(t, `git remote add origin /origin.git; git remote add fork /fork.git; git branch old
		git update-ref refs/remotes/origin/old old
		git update-ref refs/remotes/origin/main main~; git config branch.feat.merge refs/heads/theirs`)
	t.Setenv("UNGUARDED", string(testrepo.New(t)))
	f.Session = ""
	for command, want := range map[string]string{
		`git push`:                                               "main",
		`cd $WT && git push`:                                     "feat",
		`cd ~/@WT/src; git push -u origin HEAD`:                  "feat",
		`git -C "$WT" push --force-with-lease -o ci.skip`:        "feat",
		`(cd $WT && git add .) && git push`:                      "main",
		`cd $WT && GIT_TRACE=1 /usr/bin/git push 2>&1 | cat`:     "feat",
		`bash -c 'cd $WT && git push'`:                           "feat",
		`sh <<E\ngit -C $WT push\nE`:                             "feat",
		`cd "$(fr isolation path --branch feat)" && git push`:    "feat",
		`fr isolation exec --branch feat -- git push`:            "feat",
		`git push origin +feat old:refs/heads/x tag v1`:          "feat x",
		`git push /origin.git HEAD:x`:                            "x",
		`cd $WT; git push origin "$(git branch --show-current)"`: "feat",
		`b=old; git push origin $b`:                              "old",
		`git push --all`:                                         "feat main",
		`git push origin 'refs/heads/f*:refs/heads/x/f*'`:        "x/feat",
		`git push origin :`:                                      "main",
		`git -C $WT -c push.default=upstream push`:               "theirs",
		`git -c remote.origin.push=HEAD:review push`:             "review",
		`cd $WT && git checkout -b new && git push`:              "new",
		`git switch old && git push`:                             "old",
		`git checkout a && git push`:                             "main",
		`git branch -m renamed && git push`:                      "renamed",
		`git -C $WT switch -c new; git push`:                     "main",
		`git push origin --delete feat`:                          "",
		`git push origin :feat refs/tags/v1`:                     "",
		`git push --tags; git push -n`:                           "",
		`git push fork feat`:                                     "",
		`git -c remote.pushDefault=fork push`:                    "",
		`git push origin "$UNSET"`:                               "",
		`cd "$UNSET" && git push`:                                "",
		`cd $UNGUARDED && git push`:                              "",
		`echo git push; git commit -m 'git push'`:                "",
		`cat <<E\ngit push\nE`:                                   "",
	} {
		var got []string
		calls, _ := f.Calls(t.Context(), f.commands(command)[0])
		for _, push := range f.pushes(t.Context(), calls) {
			branches, err := push.branches(t.Context())
			testrepo.Must(t, err)
			got = append(got, branches...)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %q, want %q", command, got, want)
		}
	}
}
