package container

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/profile/secrets"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// provideSecrets makes the profile's env-file, and says what it lacks.
func (p *plan) provideSecrets(ctx context.Context) error {
	owner, err := p.Project.SecretsOwner(ctx)
	if err != nil {
		return err
	}
	if p.secrets, err = secrets.Claim(ctx, p.Project.Home, owner); err != nil {
		return err
	}
	file := p.secrets.File(p.profile.Name)
	p.state.SecretFiles = []string{file}
	if err := secrets.Ensure(file, p.profile.Secrets); err != nil {
		return err
	}
	values, err := secrets.Load(file)
	if err != nil {
		return err
	}
	if unset := values.Unset(p.profile.Secrets); len(unset) > 0 {
		p.Project.Log.Warnf("%s has no value for %s", file, strings.Join(unset, ", "))
	}
	for _, exposed := range secrets.Exposed(file) {
		p.Project.Log.Warnf("other users can read %s; run `chmod go= %s`", exposed, runner.Quote(exposed))
	}
	return nil
}

// adoptEnvFile takes over an env-file that lies among this repository's
// secrets, and reports whether it does. Docker would keep its quotes, and fill
// a bare name from the host.
func (p *plan) adoptEnvFile(file string) (bool, error) {
	name, inside := safefs.Within(p.Project.Home.Secrets(), safefs.RealPath(file))
	folder, base := filepath.Split(name)
	own := filepath.Base(string(p.secrets))
	// A shared profile can't know of the hash in the folder's name, nor the worktree's name.
	if folder = filepath.Clean(folder); !inside || (folder != own && folder != filepath.Base(p.Worktree.Dir) && !hashedFrom(own, folder)) {
		return false, nil
	}
	file = filepath.Join(string(p.secrets), base)
	p.bakedFiles = append(p.bakedFiles, file)
	if !slices.Contains(p.state.SecretFiles, file) {
		p.state.SecretFiles = slices.Insert(p.state.SecretFiles, len(p.state.SecretFiles)-1, file)
	}
	return true, secrets.Ensure(file, nil)
}

func hashedFrom(hashed, name string) bool {
	return strings.HasPrefix(hashed, name+"-") && len(hashed) == len(state.WithHash(name, ""))
}
