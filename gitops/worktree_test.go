package gitops_test

import (
	"testing"

	"fr/gitops"
	"fr/integration/testrepo"
)

func TestWorktrees(t *testing.T) {
	dir := newRepo(t)
	repo, locked, detached := dir.Repo(t), dir.Path("scratch/a ü\nb"), dir.Path("scratch/detached")
	dir.Sh(t, `git branch feat/x; git worktree add -q --detach "$1"; rm -r "$1"`, detached)
	testrepo.Must(t, repo.AddWorktree(t.Context(), locked, "feat/x", "fr two\nlines"))

	list, err := repo.Worktrees(t.Context())
	testrepo.Must(t, err)
	expect(t, "Worktrees", list, []gitops.Worktree{
		{Path: string(dir), Branch: "main"},
		{Path: locked, Branch: "feat/x", LockReason: "fr two\nlines"},
		{Path: detached},
	})

	testrepo.Must(t, repo.UnregisterWorktree(t.Context(), detached))
	after, err := repo.Worktrees(t.Context())
	testrepo.Must(t, err)
	expect(t, "Worktrees after UnregisterWorktree", after, list[:2])
}

func TestWorktreesLeavesOutABareRepository(t *testing.T) {
	dir := newRepo(t)
	dir.Sh(t, `git clone -q --bare . bare.git; git -C bare.git worktree add -q ../linked main`)
	list, err := gitops.At(dir.Path("bare.git")).Worktrees(t.Context())
	testrepo.Must(t, err)
	expect(t, "Worktrees", list, []gitops.Worktree{{Path: dir.Path("linked"), Branch: "main"}})
}

func TestARewrittenGitFileIsNotTrusted(t *testing.T) {
	// Each script runs in the worktree. $1 is the git folder of another worktree.
	for name, script := range map[string]string{
		"deleted":                `rm .git`,
		"garbage":                `echo garbage >.git`,
		"a symbolic link":        `mv .git moved; ln -s moved .git`,
		"names another worktree": `echo "gitdir: $1" >.git`,
		"names a folder it holds": `mkdir -p own/worktrees/x; echo "$PWD/.git" >own/worktrees/x/gitdir
			echo 'gitdir: own/worktrees/x' >.git`,
	} {
		t.Run(name, func(t *testing.T) {
			base := newRepo(t)
			work, checkout, _ := base.Workspace(t, "topic")
			_, other, _ := base.Workspace(t, "other")
			expect(t, "Registrar before the rewrite", gitops.Registrar(string(work)), base.Path(".git"))

			work.Sh(t, script, other.GitDir)
			expect(t, "Registrar", gitops.Registrar(string(work)), "")
			linked, err := base.Repo(t).LinkedWorktrees()
			testrepo.Must(t, err)
			expect(t, "LinkedWorktrees", linked, map[string]gitops.Checkout{
				checkout.Dir: {Dir: checkout.Dir, GitDir: checkout.GitDir},
				other.Dir:    {Dir: other.Dir, GitDir: other.GitDir},
			})

			testrepo.Must(t, checkout.Relink())
			expect(t, "Registrar after Relink", gitops.Registrar(string(work)), base.Path(".git"))
		})
	}
}

func TestRelinkKeepsARepositoryInPlaceOfTheGitFile(t *testing.T) {
	work, checkout, _ := newRepo(t).Workspace(t, "topic")
	work.Sh(t, `rm .git; git init -q; git commit -q --allow-empty -m precious`)
	if checkout.Relink() == nil {
		t.Error("Relink succeeded")
	}
	work.Expect(t, "git log --format=%s", "precious")
}
