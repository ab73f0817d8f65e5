package forgebed

import (
	"cmp"
	"fmt"
	"maps"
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
	root string
	// userNamespace is where the user's repositories are.
	userNamespace string
	// headRef is the format of the ref that keeps a PR's head.
	headRef string

	mu  sync.Mutex
	prs map[string][]*storedPR
	// checks has the state of each named check, by repository and commit.
	checks map[[2]string]map[string]forge.Checks
	// paths has the first path of each repository.
	paths []string
	// renamed has the present path of each repository that was renamed. The store itself keeps using the first one.
	renamed map[string]string
}

type storedPR struct {
	PR
	number               int
	source, target, head string
	created, ended       time.Time
	// reviews has each reviewer's standing verdict. It is replaced, never changed, so copies of the PR may share it.
	reviews map[string]Verdict
	// checks and sourcePath are filled in when the PR is read. sourcePath is the present path of source.
	checks     forge.Checks
	sourcePath string
}

func newStore(root, userNamespace, headRef string) *store {
	return &store{
		root: root, userNamespace: userNamespace, headRef: headRef,
		prs: map[string][]*storedPR{}, checks: map[[2]string]map[string]forge.Checks{}, renamed: map[string]string{},
	}
}

func (s *store) dir(path string) gitDir { return gitDir(filepath.Join(s.root, path+".git")) }

func (s *store) exists(path string) bool {
	_, err := os.Stat(string(s.dir(path)))
	return err == nil
}

// addPath returns the path of a new repository.
func (s *store) addPath(owner, name string) string {
	if owner == user {
		owner = s.userNamespace
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paths = append(s.paths, owner+"/"+name)
	return owner + "/" + name
}

// findPath returns the path that matches, or "".
func (s *store) findPath(matches func(path string) bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.paths, matches); i >= 0 {
		return s.paths[i]
	}
	return ""
}

func (s *store) rename(first, name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.renamed[first] = path.Join(path.Dir(first), name)
	return nil
}

func (s *store) presentPath(first string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.renamed[first], first)
}

func (s *store) create(owner, name string) (string, error) {
	path := s.addPath(owner, name)
	if _, err := gitDir(s.root).git("init", "--bare", "--template=", "--initial-branch", DefaultBranch, string(s.dir(path))); err != nil {
		return "", err
	}
	return path, s.dir(path).commit(DefaultBranch, "", "README.md", "# "+name+"\n")
}

func (s *store) fork(upstream, owner string) (string, error) {
	fork := s.addPath(owner, path.Base(upstream))
	_, err := s.dir(upstream).git("clone", "--bare", "--template=", ".", string(s.dir(fork)))
	return fork, err
}

func (s *store) deleteBranch(path, branch string) error {
	_, err := s.dir(path).git("branch", "--delete", "--force", "--", branch)
	return err
}

func (s *store) open(path, source, branch, base string) (int, error) {
	pr, err := s.add(path, source, PR{Branch: branch, Base: base, Title: branch})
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
	if source != path {
		request.Fork = source
	}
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
	return s.read(pr)
}

// read returns an up-to-date copy of a PR.
func (s *store) read(pr *storedPR) (storedPR, error) {
	err := s.follow(pr)
	result := *pr
	result.sourcePath = cmp.Or(s.renamed[pr.source], pr.source)
	states := slices.Collect(maps.Values(s.checks[[2]string{pr.target, pr.head}]))
	for _, state := range []forge.Checks{forge.ChecksPassed, forge.ChecksPending, forge.ChecksFailed} { // the worst is last
		if slices.Contains(states, state) {
			result.checks = state
		}
	}
	return result, err
}

// followAll brings the refs of a repository's PRs up to date.
func (s *store) followAll(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pr := range s.prs[path] {
		if err := s.follow(pr); err != nil {
			return err
		}
	}
	return nil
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
	_, err := s.change(path, number, func(pr *storedPR) error {
		if err := act(pr); err != nil {
			return err
		}
		pr.State, pr.ended = state, now()
		return nil
	})
	return err
}

// change acts on an open PR, and returns it as it then is.
func (s *store) change(path string, number int, act func(*storedPR) error) (storedPR, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pr, err := s.find(path, number)
	if err != nil {
		return storedPR{}, err
	}
	if pr.State != forge.Open {
		return storedPR{}, fmt.Errorf("PR %d of %s is not open", number, path)
	}
	if err := s.follow(pr); err != nil {
		return storedPR{}, err
	}
	if err := act(pr); err != nil {
		return storedPR{}, err
	}
	return s.read(pr)
}

func (s *store) retarget(path string, number int, base string) (storedPR, error) {
	return s.change(path, number, func(pr *storedPR) error {
		if _, err := s.dir(path).tip(base); err != nil {
			return fmt.Errorf("the base branch %s does not exist", base)
		}
		pr.Base = base
		return nil
	})
}

func (s *store) review(path string, number int, reviewer string, verdict Verdict) error {
	_, err := s.change(path, number, func(pr *storedPR) error {
		reviews := map[string]Verdict{reviewer: verdict}
		for name, earlier := range pr.reviews {
			if name != reviewer || verdict == Comment { // a comment leaves a verdict standing
				reviews[name] = earlier
			}
		}
		pr.reviews = reviews
		return nil
	})
	return err
}

func (s *store) setCheck(path, commit, name string, state forge.Checks) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{path, commit}
	if s.checks[key] == nil {
		s.checks[key] = map[string]forge.Checks{}
	}
	s.checks[key][name] = state
	return nil
}

func (s *store) head(path string, number int) (string, error) {
	pr, err := s.change(path, number, func(*storedPR) error { return nil })
	return pr.head, err
}

func (s *store) pr(path string, number int) (PR, error) {
	pr, err := s.get(path, number)
	return pr.PR, err
}

func (s *store) get(path string, number int) (storedPR, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pr, err := s.find(path, number)
	if err != nil {
		return storedPR{}, err
	}
	return s.read(pr)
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
		current, err := s.read(pr)
		if err != nil {
			return nil, err
		}
		found = append(found, current)
	}
	return found, nil
}

// now is in whole seconds, as the forges report times.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
