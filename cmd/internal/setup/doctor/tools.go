package doctor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"fr/devc"
	"fr/gitops"
	"fr/runner"
)

// minVersion is the oldest acceptable version of a tool.
type minVersion struct{ major, minor int }

// fr can't work with a git older than oldestGit. The other two are only the oldest versions that fr is tested with.
var (
	oldestGit          = minVersion{2, 38}
	oldestEngine       = minVersion{20, 10}
	oldestDevcontainer = minVersion{0, 89}
)

func (m minVersion) String() string { return fmt.Sprintf("%d.%d", m.major, m.minor) }

// metBy reports whether the first major.minor number in version is at least m.
func (m minVersion) metBy(version string) bool {
	found := regexp.MustCompile(`(\d+)\.(\d+)`).FindStringSubmatch(version)
	if found == nil {
		return false
	}
	major, _ := strconv.Atoi(found[1])
	minor, _ := strconv.Atoi(found[2])
	return major > m.major || (major == m.major && minor >= m.minor)
}

// check returns a passing check if version is recent enough, and otherwise one with the given status and fix.
func (m minVersion) check(name, version string, status Status, fix string) Check {
	if m.metBy(version) {
		return passed(name, "%s", version)
	}
	return Check{Name: name, Status: status, Detail: fmt.Sprintf("version %q is not %s or newer", version, m), Fix: fix}
}

func checkGit(ctx context.Context, _ facts) []Check {
	fix := fmt.Sprintf("install git %s or newer", oldestGit)
	version, err := gitops.Version(ctx)
	if err != nil {
		return []Check{fromError("git", Failed, err, fix)}
	}
	return []Check{oldestGit.check("git", version, Failed, fix)}
}

func notNeeded(name string, f facts) []Check {
	return skipped(name, fmt.Sprintf("not needed in %s mode", f.mode))
}

func checkDocker(ctx context.Context, f facts) []Check {
	if !f.needsContainers() {
		return notNeeded("docker", f)
	}
	path, err := runner.Find(f.Engine.Program())
	if err != nil {
		return []Check{fromError("docker", Failed, err, "install Docker; to work without a container, set FR_ISOLATION_TARGET=worktree")}
	}
	client := passed("docker", "%s", path)
	version, err := f.Engine.Version(ctx)
	if err != nil {
		return []Check{client, fromError("engine", Failed, err, "start Docker, or point DOCKER_HOST at an engine that you have access to")}
	}
	return []Check{client, oldestEngine.check("engine", version, Warning, "upgrade Docker")}
}

func checkDevcontainer(ctx context.Context, f facts) []Check {
	if !f.needsContainers() {
		return notNeeded("devcontainer", f)
	}
	const fix = "run `npm install -g @devcontainers/cli`"
	version, err := devc.CLIVersion(ctx)
	if err != nil {
		return []Check{fromError("devcontainer", Failed, err, fix)}
	}
	return []Check{oldestDevcontainer.check("devcontainer", version, Warning, fix)}
}

func checkCompose(ctx context.Context, f facts) []Check {
	if !f.needsContainers() || !slices.ContainsFunc(f.profiles, func(p loadedProfile) bool { return p.Config.ComposeFiles != nil }) {
		return nil
	}
	const fix = "install version 2 or newer of Docker Compose, which a profile uses"
	compose, err := f.Engine.FindCompose(ctx)
	if err != nil {
		return []Check{fromError("compose", Failed, err, fix)}
	}
	return []Check{minVersion{2, 0}.check("compose", compose.Version, Failed, fix)}
}
