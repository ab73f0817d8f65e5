package scaffold

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/refusal"
	"fr/forge"
)

// DefaultImage is pinned to an exact release, so that a profile still builds the same way next year.
// It is Ubuntu because the docker-in-docker feature does not install on Debian 13 with its default options.
const DefaultImage = "mcr.microsoft.com/devcontainers/base:2.1.7-ubuntu24.04"

// Request describes the profile that the user wants. Write validates it.
type Request struct {
	Profile, Purpose string
	// Image is "" for DefaultImage.
	Image string
	// Tools are name or name@version, and Features are devcontainer feature references. If Tools is nil and there is
	// no image or feature, fr chooses the tools that the project's commands need.
	Tools, Features []string
	// Secrets are names only.
	Secrets []string
	// Backend and Host describe the forge. Either may be "".
	Backend, Host string
	Work

	Default, Force, NoCommit bool
}

func (r Request) check() error {
	return cmp.Or(checkProfileName(r.Profile), checkPurpose(r.Purpose), checkImage(r.Image),
		checkFeatures(r.Features), checkSecrets(r.Secrets), checkBackend(r.Backend), checkHost(r.Host), r.Work.check())
}

func checkProfileName(name string) error {
	profileName := regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	var reason string
	switch {
	case !profileName.MatchString(name):
		reason = "a name has up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit"
	case profile.Reserved(name):
		reason = "it is the name of a mode"
	case strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".yaml"):
		reason = "its folder could collide with a file in " + profile.Dir
	default:
		return nil
	}
	return refusal.New(refusal.BadProfile, "%q can't name a profile: %s", name, reason).Then("choose another name, such as dev")
}

func checkPurpose(purpose string) error {
	if !utf8.ValidString(purpose) || strings.ContainsFunc(purpose, unicode.IsControl) {
		return refusal.New(refusal.Usage, "the purpose is not one line of text").Then("describe the profile in a few words")
	}
	return nil
}

func checkImage(image string) error {
	imageName := regexp.MustCompile(`^[A-Za-z0-9][\w.:/@-]*$`)
	if image != "" && !imageName.MatchString(image) {
		return refusal.New(refusal.Usage, "%q is not the name of an image", image).Then("give one such as %s", DefaultImage)
	}
	return nil
}

// pinned reports whether an image has a digest, or a tag other than latest.
func pinned(image string) bool {
	_, tag, tagged := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	return tagged && tag != "latest"
}

func checkFeatures(references []string) error {
	featureReference := regexp.MustCompile(`^[\w.][[:graph:]]*/[[:graph:]]+$|^\./[[:graph:]]+$`)
	for _, reference := range references {
		if !featureReference.MatchString(reference) {
			return refusal.New(refusal.Usage, "%q is not a feature reference", reference).
				Then("give one such as %sgithub-cli:1, or ./folder for a feature beside the profile", officialFeatures)
		}
	}
	return nil
}

func checkSecrets(names []string) error {
	for i, name := range names {
		if !secrets.ValidName(name) { // the message omits the name, in case the user typed NAME=value
			return refusal.New(refusal.Usage, "secret number %d is not a name of letters, digits and _", i+1).
				Then("give only names, such as NPM_TOKEN; the values go in the env-file that fr makes")
		}
	}
	return nil
}

func checkBackend(backend string) error {
	if _, known := forge.ParseKind(backend); !known && backend != "" {
		return refusal.New(refusal.Usage, "%q is not a kind of forge", backend).Then("choose github, gitlab, gitea or forgejo")
	}
	return nil
}

func checkHost(host string) error {
	if host == "" {
		return nil
	}
	if !strings.Contains(host, "://") {
		host = "https://" + host
	}
	server, err := url.Parse(host)
	if err != nil || server.Hostname() == "" || strings.ContainsAny(host, "@?# ") || (server.Scheme != "https" && server.Scheme != "http") {
		// The message omits the host, because it may contain a token.
		return refusal.New(refusal.Usage, "the forge host must be a host name, or an http(s) URL without credentials").
			Then("give one such as git.example.com")
	}
	return nil
}
