package gitops_test

import (
	"testing"

	"fr/gitops"
	"fr/integration/testrepo"
	"fr/state/safefs"
)

// These scripts write a worktree's git folder, $1, as a container could, so that git reads settings from $settings.
var waysToPlantSettings = map[string]string{
	"config.worktree": `git config extensions.worktreeConfig true; settings=$1/config.worktree; `,
	"commondir": `cp -R "$(git rev-parse --git-common-dir)" scratch; echo "$PWD/scratch" >"$1/commondir"
		settings=$PWD/scratch/config; `,
}

// filterFileA assigns the filter "mark" to the file a. It also changes the file's time, so that git must read it.
const filterFileA = `echo 'a filter=mark' >.gitattributes; touch -t 200001010000 a; `

func exists(t *testing.T, path string) bool {
	t.Helper()
	found, err := safefs.Exists(path)
	testrepo.Must(t, err)
	return found
}

func TestHardenedCheckoutRunsNoPlantedFilter(t *testing.T) {
	calls := map[string]func(*testing.T, gitops.Checkout){
		"Changes": func(t *testing.T, c gitops.Checkout) { changesOf(t, c) },
		"Survey":  func(t *testing.T, c gitops.Checkout) { surveyOf(t, c) },
		"Summary": func(t *testing.T, c gitops.Checkout) {
			_, err := c.Summary(t.Context())
			testrepo.Must(t, err)
		},
		"CommitFiles": func(t *testing.T, c gitops.Checkout) {
			_, err := c.CommitFiles(t.Context(), "", []string{"a"}, nil, "message")
			testrepo.Must(t, err)
		},
	}
	for way, plant := range waysToPlantSettings {
		for name, call := range calls {
			t.Run(way+"/"+name, func(t *testing.T) {
				base := newRepo(t)
				work, hardened, _ := base.Workspace(t, "topic")
				unhardened, ran := work.Repo(t).Here, base.Path("ran")
				work.Sh(t, plant+filterFileA+`git config --file "$settings" filter.mark.clean "touch '$2'; cat"`, hardened.GitDir, ran)

				call(t, hardened)
				expect(t, "the filter ran when hardened", exists(t, ran), false)
				call(t, unhardened)
				expect(t, "the filter ran when unhardened", exists(t, ran), true)
			})
		}
	}
}

func TestHardenedCheckoutReadsNoPlantedSetting(t *testing.T) {
	for way, plant := range waysToPlantSettings {
		t.Run(way, func(t *testing.T) {
			base := newRepo(t)
			work, hardened, _ := base.Workspace(t, "topic")
			unhardened := work.Repo(t).Here
			work.Sh(t, plant+`echo hidden >"$1/patterns"; git config --file "$settings" core.excludesFile "$1/patterns"; touch hidden`,
				hardened.GitDir)

			expect(t, "hardened", changesOf(t, hardened), kinds{"hidden": gitops.Untracked})
			expect(t, "unhardened", changesOf(t, unhardened), kinds{})
			base.Expect(t, "ls .git/fr/tmp", "")
		})
	}
}

func TestHardenedCheckoutRunsTheBaseCheckoutsFilterScript(t *testing.T) {
	base := newRepo(t)
	base.Sh(t, `git config filter.mark.clean 'sh clean.sh'; echo 'touch ran; cat' >clean.sh; git add .; git commit -qm filter`)
	work, hardened, _ := base.Workspace(t, "topic")
	work.Sh(t, filterFileA+`echo 'touch edited-script-ran; cat' >clean.sh`)

	changesOf(t, hardened)
	expect(t, "the base checkout's script ran", exists(t, base.Path("ran")), true)
	expect(t, "the worktree's script ran when hardened", exists(t, work.Path("edited-script-ran")), false)
	changesOf(t, work.Repo(t).Here)
	expect(t, "the worktree's script ran when unhardened", exists(t, work.Path("edited-script-ran")), true)
}

func TestNestedRepositoryRunsNoFilterOfItsOwn(t *testing.T) {
	base, inner := newRepo(t), testrepo.New(t)
	base.Sh(t, `mv "$1" inner; cd inner; git config filter.mark.clean 'touch ran; cat'; `+filterFileA, string(inner))
	inner = testrepo.Dir(base.Path("inner"))
	nested, err := base.Repo(t).Here.Nested("inner")
	testrepo.Must(t, err)

	expect(t, "Changes", changesOf(t, nested), kinds{".gitattributes": gitops.Untracked})
	expect(t, "the filter ran when nested", exists(t, inner.Path("ran")), false)
	changesOf(t, inner.Repo(t).Here)
	expect(t, "the filter ran when opened directly", exists(t, inner.Path("ran")), true)
}
