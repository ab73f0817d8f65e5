package doctor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"fr/cmd/internal/container"
	"fr/devc"
	"fr/gitops"
	"fr/runner"
)

// minVersion is the oldest acceptable version of a tool.
type minVersion struct{ major, minor int }

// fr can't work with a git older than oldestGit. The others are only the oldest versions that fr is tested with.
var (
	oldestGit          = minVersion{2, 38}
	oldestDocker       = minVersion{20, 10}
	oldestPodman       = minVersion{5, 0}
	oldestDevcontainer = minVersion{0, 89}
)

func (m minVersion) String() string { return fmt.Sprintf("%d.%d", m.major, m.minor) }

var versionNumber = regexp.MustCompile(`(\d+)\.(\d+)`)

// metBy reports whether the first major.minor number in version is at least m.
func (m minVersion) metBy(version string) bool {
	found := versionNumber.FindStringSubmatch(version)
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

// lacksLocalTool reports a tool that a container on this machine needs.
func (f facts) lacksLocalTool(name string, err error, fix string) Check {
	check := fromError(name, Failed, err, fix)
	if f.mayUseOnlyPods() {
		check.Status, check.Fix = Warning, "none for --cluster with a plain image; otherwise "+check.Fix
	}
	return check
}

func checkEngine(ctx context.Context, f facts) []Check {
	engine, oldest := f.Engine, oldestDocker
	if engine.IsPodman() {
		oldest = oldestPodman
	}
	if !f.needsContainers() {
		return notNeeded(engine.Program(), f)
	}
	path, err := runner.Find(engine.Program())
	if err != nil {
		fix := "install " + engine.Name() + "; to work without a container, set FR_ISOLATION_TARGET=worktree"
		return []Check{f.lacksLocalTool(engine.Program(), err, fix)}
	}
	client := passed(engine.Program(), "%s", path)
	version, err := engine.Version(ctx)
	if err != nil {
		return []Check{client, f.lacksLocalTool("engine", err, container.HowToStart(engine))}
	}
	return []Check{client, oldest.check("engine", version, Warning, "upgrade "+engine.Name())}
}

// checkOtherEngines checks the engines that workspaces were made on, and that the operator no longer has selected.
func checkOtherEngines(ctx context.Context, f facts) (checks []Check) {
	inventory := container.Inventory{Operator: f.Operator}
	engines, _ := inventory.Engines() // checkFolders reports a home that can't be read
	if len(engines) == 0 {
		return nil
	}
	current, _ := f.Engine.Pin(ctx) // checkEngine reports an engine that does not answer
	for _, engine := range slices.DeleteFunc(engines, func(engine devc.Engine) bool { return engine == current }) {
		check := passed("other engine", "some workspaces use %s", engine)
		if _, err := inventory.On(ctx, engine); err != nil {
			check = fromError("other engine", Warning, err, "install "+engine.Name()+", which some workspaces use")
		}
		checks = append(checks, check)
	}
	return checks
}

func checkDevcontainer(ctx context.Context, f facts) []Check {
	if !f.needsContainers() {
		return notNeeded("devcontainer", f)
	}
	const fix = "run `npm install -g @devcontainers/cli`"
	version, err := devc.CLIVersion(ctx)
	if err != nil {
		return []Check{f.lacksLocalTool("devcontainer", err, fix)}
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
		return []Check{f.lacksLocalTool("compose", err, fix)}
	}
	if !versionNumber.MatchString(compose.Version) { // a build from source says "dev", which version 1 never did
		return []Check{passed("compose", "%s", compose.Version)}
	}
	return []Check{minVersion{2, 0}.check("compose", compose.Version, Failed, fix)}
}
