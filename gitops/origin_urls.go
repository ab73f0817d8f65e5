package gitops

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// URLs are the addresses that git really uses for a remote, after remote.*.pushurl and the url.*.insteadOf and pushInsteadOf
// rules. They may hold a password.
type URLs struct{ Fetch, Push []string }

var remoteLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(\S+)\t(.*) \((fetch|push)\)( \[.*\])?$`) })

// URLs asks git for the remote's addresses.
func (o *Remote) URLs(ctx context.Context) (urls URLs, err error) {
	// `git remote get-url` would take two calls, and does not know a remote that only the user's own config defines.
	out, err := o.repo.git().run(ctx, "remote", "--verbose")
	for _, match := range remoteLine().FindAllStringSubmatch(out, -1) {
		switch {
		case match[1] != o.name:
		case match[3] == "fetch":
			urls.Fetch = append(urls.Fetch, match[2])
		default:
			urls.Push = append(urls.Push, match[2])
		}
	}
	return urls, err
}

// AbsoluteURL returns a remote's URL in a form that works from any folder. A relative path is meant from the base checkout.
func (r *Repo) AbsoluteURL(url string) string {
	first, _, _ := strings.Cut(url, "/")
	if filepath.IsAbs(url) || strings.HasPrefix(url, "~") || strings.Contains(first, ":") {
		return url
	}
	return filepath.Join(r.git().dir, url)
}

// pushingFrom returns git for a push that starts in another checkout than the base, where a relative URL would lead elsewhere.
func (o *Remote) pushingFrom(ctx context.Context, checkout Checkout) (git, error) {
	g := git{dir: checkout.Dir} // without --git-dir, which git calls in the hook would inherit as GIT_DIR
	urls, err := o.URLs(ctx)
	for i, url := range urls.Push {
		if absolute := o.repo.AbsoluteURL(url); absolute != url {
			// This uses --config-env because -c would split the path at its first "=".
			variable := fmt.Sprintf("FR_RELATIVE_URL_%d", i)
			g = g.with("--config-env=url." + absolute + ".insteadOf=" + variable).withEnv(variable + "=" + url)
		}
	}
	return g, err
}
