package devc

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// builderNoise matches the lines in which Docker's older builder and Podman keep their books.
	builderNoise = lazyRegexp(`^( ?-?--> |Removing intermediate container |Sending build context to |` +
		`Successfully (built|tagged) |DEPRECATED: The legacy builder | +Install the buildx component| +https://docs.docker.com/go/buildx|` +
		`\[Warning\] [Oo]ne or more build.args [a-z: ]*\[((BUILDKIT_INLINE_CACHE|_DEV_CONTAINERS\w*) ?)+\]|` +
		`(\[\d+/\d+\] )?COMMIT fr-|[0-9a-f]{64}$|\s*$)`)
	// featureBanner matches the box that the CLI prints before a feature's installer, but for the feature's name and options.
	featureBanner = lazyRegexp(`^(={75}|(Description  |Id {11}|Version {6}|Documentation|Options {6}) :.*)$`)
	// buildKitOutput matches the step number and time before a line that a step prints. Any other line with a number is BuildKit's own.
	buildKitOutput  = lazyRegexp(`^#\d+ \d+\.\d+( |$)`)
	buildKitLine    = lazyRegexp(`^#\d+ `)
	buildKitProblem = lazyRegexp(`^#\d+ (ERROR|WARN)`)
	// buildStep matches the heading of a step, in the forms of that builder, Podman and BuildKit.
	buildStep = lazyRegexp(`^(Step \d+/\d+ : |(\[\d+/\d+\] )?STEP \d+/\d+: |#\d+ \[)`)
	// addedStage matches the name of a stage that the CLI appends to the profile's Dockerfile, and addedStep its other additions.
	addedStage = lazyRegexp(`dev_containers_(feature_content|target_stage)`)
	addedStep  = lazyRegexp(`ARG _DEV_CONTAINERS_|LABEL "?(fr\.|devcontainer\.metadata)|^#\d+ \[(internal|auth)\]`)
	addedName  = strings.NewReplacer(" AS dev_container_auto_added_stage_label", "", "[dev_container_auto_added_stage_label ", "[")
)

// buildSteps tells the profile's part of a build's output from what the devcontainer CLI and fr add. The builders have no structured log
// that the CLI would pass on.
type buildSteps struct {
	// pastProfile means that a builder which runs the stages in order has reached the CLI's.
	pastProfile bool
}

// filter returns a line as the user should see it, and whether they should. It keeps all that a step prints, a feature's installer too.
func (s *buildSteps) filter(line string) (string, bool) {
	switch prefix := buildKitOutput().FindString(line); {
	case prefix != "":
		return line[len(prefix):], !featureBanner().MatchString(line[len(prefix):])
	case buildStep().MatchString(line):
		return s.filterHeading(line)
	case buildKitLine().MatchString(line):
		return line, buildKitProblem().MatchString(line)
	}
	return line, !builderNoise().MatchString(line) && !featureBanner().MatchString(line)
}

func (s *buildSteps) filterHeading(line string) (string, bool) {
	added := addedStage().MatchString(line)
	s.pastProfile = s.pastProfile || (added && line[0] != '#')
	return addedName.Replace(line), !added && !s.pastProfile && !addedStep().MatchString(line)
}

// lazyRegexp compiles an expression at its first use, and not at every start of fr.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
