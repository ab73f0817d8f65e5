package scaffold

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
)

const officialFeatures = "ghcr.io/devcontainers/features/"

// tool says how a devcontainer feature installs something.
type tool struct {
	name, feature string
	// versionOption is the feature's option that sets the tool's version. The default is "version".
	versionOption string
	options       options
}

var catalog = []tool{
	{name: "go", feature: officialFeatures + "go:1"},
	{name: "node", feature: officialFeatures + "node:1"},
	{name: "python", feature: officialFeatures + "python:1"},
	{name: "uv", feature: "ghcr.io/devcontainers-extra/features/uv:1"},
	{name: "rust", feature: officialFeatures + "rust:1"},
	{name: "java", feature: officialFeatures + "java:1"},
	{name: "maven", feature: officialFeatures + "java:1", versionOption: "mavenVersion", options: options{"installMaven": "true"}},
	{name: "terraform", feature: officialFeatures + "terraform:1"},
	{name: "kubectl", feature: officialFeatures + "kubectl-helm-minikube:1", options: options{"helm": "none", "minikube": "none"}},
	{name: "docker-in-docker", feature: officialFeatures + "docker-in-docker:2"},
}

// ToolNames lists the tools that a request can name.
func ToolNames() []string {
	names := make([]string, len(catalog))
	for i, known := range catalog {
		names[i] = known.name
	}
	return names
}

// featuresFor maps tools and feature references to the features of a devcontainer.json.
func featuresFor(tools, references []string) (map[string]options, error) {
	toolVersion := regexp.MustCompile(`^[A-Za-z0-9][\w.+-]*$`)
	features := map[string]options{}
	for _, reference := range references {
		features[reference] = options{}
	}
	for _, wanted := range tools {
		name, version, versioned := strings.Cut(wanted, "@")
		i := slices.Index(ToolNames(), strings.ToLower(name))
		if i < 0 {
			return nil, refusal.New(refusal.Usage, "fr knows no tool %q; it knows %s", name, strings.Join(ToolNames(), ", ")).
				Then("choose one of those tools, or add a devcontainer feature that installs it")
		}
		known := catalog[i]
		chosen := options{}
		maps.Copy(chosen, features[known.feature])
		maps.Copy(chosen, known.options)
		if versioned {
			option := cmp.Or(known.versionOption, "version")
			if !toolVersion.MatchString(version) {
				return nil, refusal.New(refusal.Usage, "%q is not a version of %s", version, name).
					Then("write it as %s@1.2, or leave it out", name)
			} else if earlier := chosen[option]; earlier != "" && earlier != optionValue(version) {
				return nil, refusal.New(refusal.Usage, "%s is asked for in two versions, %s and %s", name, earlier, version).
					Then("give only one of them")
			}
			chosen[option] = optionValue(version)
		}
		features[known.feature] = chosen
	}
	return features, nil
}
