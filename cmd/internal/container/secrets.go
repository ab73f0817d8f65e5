package container

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/profile/secrets"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// provideSecrets creates the profile's env-file if it is missing. It warns about secrets that have no value, and about
// files that other users can read.
func (p *plan) provideSecrets(ctx context.Context) error {
	owner, err := p.Project.SecretsOwner(ctx)
	if err != nil {
		return err
	}
	if p.secrets, err = secrets.Claim(ctx, p.Project.Home, owner); err != nil {
		return err
	}
	file := p.secrets.File(p.profile.Name)
	p.state.SecretFiles, p.state.Declared = []string{file}, p.profile.Secrets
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

// warnOfLostSecrets warns if the profile declares secrets and its env-file has been deleted.
func (c Container) warnOfLostSecrets(saved containerState) {
	if len(saved.Declared) == 0 {
		return
	}
	file := saved.SecretFiles[len(saved.SecretFiles)-1]
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		c.Project.Log.Warnf("%s is missing, so the command gets no %s; write that file again", file, strings.Join(saved.Declared, ", "))
	}
}

// adoptEnvFile reports whether an --env-file is in this repository's secrets folder, and if so, registers it to be read
// by fr instead of Docker. Docker would keep the quotes in it, and would take the value of a bare name from the host.
func (p *plan) adoptEnvFile(file string) (bool, error) {
	name, inside := safefs.Within(p.Project.Home.Secrets(), safefs.RealPath(file))
	folder, base := filepath.Split(name)
	own := filepath.Base(string(p.secrets))
	folder = filepath.Clean(folder)
	// A committed profile can't know the hash in the folder's name, so it may leave the hash out. It may also name
	// the folder with ${localWorkspaceFolderBasename}.
	if !inside || (folder != own && folder != p.state.Name && !isHashedName(own, folder)) {
		return false, nil
	}
	file = filepath.Join(string(p.secrets), base)
	p.containerEnvFiles = append(p.containerEnvFiles, file)
	if !slices.Contains(p.state.SecretFiles, file) {
		p.state.SecretFiles = slices.Insert(p.state.SecretFiles, len(p.state.SecretFiles)-1, file)
	}
	return true, secrets.Ensure(file, nil)
}

// isHashedName reports whether hashed is name followed by a hash, as state.WithHash makes it.
func isHashedName(hashed, name string) bool {
	return strings.HasPrefix(hashed, name+"-") && len(hashed) == len(state.WithHash(name, ""))
}
