// Command with-go-git uses go-git, with its usual options, on the worktree in the current folder.
// It prints HEAD's subject and the changed files, and then commits those with the message given.
//
//	with-go-git MESSAGE
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
)

func check(step string, err error) {
	if err != nil {
		log.Fatalf("go-git: %s: %v", step, err)
	}
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: with-go-git MESSAGE")
	}
	repo, err := git.PlainOpenWithOptions(".", &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	check("open", err)
	head, err := repo.Head()
	check("resolve HEAD", err)
	commit, err := repo.CommitObject(head.Hash())
	check("read HEAD's commit", err)
	subject, _, _ := strings.Cut(commit.Message, "\n")
	fmt.Println("head:", subject)

	worktree, err := repo.Worktree()
	check("open the worktree", err)
	status, err := worktree.Status()
	check("status", err)
	for _, name := range slices.Sorted(maps.Keys(status)) {
		fmt.Println("changed:", name)
		_, err = worktree.Add(name)
		check("add", err)
	}
	_, err = worktree.Commit(os.Args[1], &git.CommitOptions{
		Author: &object.Signature{Name: "Ada", Email: "ada@example.com", When: time.Now()},
	})
	check("commit", err)
}
