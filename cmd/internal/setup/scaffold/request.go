package scaffold

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/refusal"
	"fr/forge"
)

// DefaultImage is an exact release, so that a profile builds alike next year.
// It is Ubuntu because docker-in-docker does not install on Debian 13 as it comes.
const DefaultImage = "mcr.microsoft.com/devcontainers/base:2.1.7-ubuntu24.04"

// Request is the profile that the user wants, in their own words.
type Request struct {
	Profile, Purpose string
	// Image is "" for DefaultImage.
	Image string
	// Tools are name or name@version, and Features are devcontainer feature references.
	Tools, Features []string
	// Secrets are names only.
	Secrets []string
	// Backend and Host describe the forge. Either may be "".
	Backend, Host string

	Default, Force, NoCommit bool
}

func (r Request) check() error {
	checks := []error{checkProfileName(r.Profile), checkPurpose(r.Purpose), checkImage(r.Image),
		checkFeatures(r.Features), checkSecrets(r.Secrets), checkBackend(r.Backend), checkHost(r.Host)}
	if i := slices.IndexFunc(checks, func(err error) bool { return err != nil }); i >= 0 {
		return checks[i]
	}
	return nil
}

func checkProfileName(name string) error {
	profileName := regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	var reason string
	switch {
	case !profileName.MatchString(name):
		reason = "it takes up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit"
	case profile.Reserved(name):
		reason = "it is the name of a mode"
	case strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".yaml"):
		reason = "its folder would take the place of a file in " + profile.Dir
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
				Then("give one such as %sgithub-cli:1, or ./folder for a feature beside the profile", official)
		}
	}
	return nil
}

func checkSecrets(names []string) error {
	for i, name := range names {
		if !secrets.ValidName(name) { // not quoted: it may be NAME=value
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
		// Not quoted: it may hold a token.
		return refusal.New(refusal.Usage, "the forge host is not a host name, or a web address without a login").Then("give one such as git.example.com")
	}
	return nil
}
