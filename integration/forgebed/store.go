package forgebed

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"fr/forge"
)

// store is what a stand-in remembers: bare repositories, and their PRs.
type store struct {
	root, owner string
	// headRef is the format of the ref that keeps a PR's head.
	headRef string

	mu  sync.Mutex
	prs map[string][]*storedPR
}

type storedPR struct {
	PR
	number               int
	source, target, head string
	created, ended       time.Time
}

func newStore(root, owner, headRef string) *store {
	return &store{root: root, owner: owner, headRef: headRef, prs: map[string][]*storedPR{}}
}

func (s *store) dir(path string) gitDir { return gitDir(filepath.Join(s.root, path+".git")) }

func (s *store) exists(path string) bool {
	_, err := os.Stat(string(s.dir(path)))
	return err == nil
}

func (s *store) create(name string) (string, error) {
	path := s.owner + "/" + name
	if _, err := gitDir(s.root).git("init", "--bare", "--template=", "--initial-branch", DefaultBranch, string(s.dir(path))); err != nil {
		return "", err
	}
	return path, s.dir(path).commit(DefaultBranch, "", "README.md", "# "+name+"\n")
}

func (s *store) fork(upstream string) (string, error) {
	fork := stranger + "/" + path.Base(upstream)
	_, err := s.dir(upstream).git("clone", "--bare", "--template=", ".", string(s.dir(fork)))
	return fork, err
}

func (s *store) deleteBranch(path, branch string) error {
	_, err := s.dir(path).git("branch", "--delete", "--force", "--", branch)
	return err
}

func (s *store) open(path, source, branch string) (int, error) {
	pr, err := s.add(path, source, PR{Branch: branch, Base: DefaultBranch, Title: branch})
	return pr.number, err
}

func (s *store) add(path, source string, request PR) (storedPR, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.prs[path] {
		if other.State == forge.Open && other.source == source && other.Branch == request.Branch && other.Base == request.Base {
			return storedPR{}, fmt.Errorf("a pull request already exists for %s", request.Branch)
		}
	}
	request.State = forge.Open
	pr := &storedPR{PR: request, number: len(s.prs[path]) + 1, source: source, target: path, created: now()}
	if _, err := s.dir(path).tip(pr.Base); err != nil {
		return storedPR{}, fmt.Errorf("the base branch %s does not exist", pr.Base)
	}
	if err := s.follow(pr); err != nil {
		return storedPR{}, err
	}
	if pr.head == "" {
		return storedPR{}, fmt.Errorf("the branch %s does not exist", pr.Branch)
	}
	s.prs[path] = append(s.prs[path], pr)
	return *pr, nil
}

// follow moves an open PR's head to the tip of its branch, if there is one.
func (s *store) follow(pr *storedPR) error {
	if pr.State != forge.Open {
		return nil
	}
	tip, _ := s.dir(pr.source).tip(pr.Branch)
	if pr.head == cmp.Or(tip, pr.head) {
		return nil
	}
	pr.head = tip
	ref := fmt.Sprintf(s.headRef, pr.number)
	args := []string{"update-ref", ref, tip}
	if pr.source != pr.target {
		args = []string{"fetch", string(s.dir(pr.source)), "+" + heads + pr.Branch + ":" + ref}
	}
	_, err := s.dir(pr.target).git(args...)
	return err
}

func (s *store) merge(path string, number int, method Method) error {
	return s.end(path, number, forge.Merged, func(pr *storedPR) error {
		return s.dir(path).merge(pr.Base, pr.head, fmt.Sprintf("%s (#%d)", pr.Title, number), method)
	})
}

func (s *store) close(path string, number int) error {
	return s.end(path, number, forge.Closed, func(*storedPR) error { return nil })
}

func (s *store) end(path string, number int, state forge.State, act func(*storedPR) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	pr, err := s.find(path, number)
	if err != nil {
		return err
	}
	if pr.State != forge.Open {
		return fmt.Errorf("PR %d of %s is not open", number, path)
	}
	if err := s.follow(pr); err != nil {
		return err
	}
	if err := act(pr); err != nil {
		return err
	}
	pr.State, pr.ended = state, now()
	return nil
}

func (s *store) pr(path string, number int) (PR, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pr, err := s.find(path, number)
	if err != nil {
		return PR{}, err
	}
	return pr.PR, nil
}

func (s *store) find(path string, number int) (*storedPR, error) {
	if number < 1 || number > len(s.prs[path]) {
		return nil, fmt.Errorf("%s has no PR %d", path, number)
	}
	return s.prs[path][number-1], nil
}

// list returns the PRs of the branches, forks' too, newest first.
func (s *store) list(path string, branches []string) ([]storedPR, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []storedPR
	for _, pr := range slices.Backward(s.prs[path]) {
		if !slices.Contains(branches, pr.Branch) {
			continue
		}
		if err := s.follow(pr); err != nil {
			return nil, err
		}
		found = append(found, *pr)
	}
	return found, nil
}

// now is in whole seconds, as the forges report times.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
