package gitdir

import (
	"errors"
	"os"
	"path"
	"strings"

	"fr/gitops"
)

// cryptKeys is where git-crypt keeps the keys of a repository that is unlocked.
const cryptKeys = "git-crypt/keys"

// HasCryptKeys reports whether the repository is one that git-crypt has unlocked.
func (f Folder) HasCryptKeys() bool {
	keys, _ := os.ReadDir(f.realPath(cryptKeys))
	return len(keys) > 0
}

// copyCryptKeys gives the container the keys if the operator allows it. Versions of git-crypt differ in which git folder they look in.
func (r *run) copyCryptKeys() (err error) {
	if !r.ledger.Access.CryptKey {
		return nil
	}
	keys, _ := os.ReadDir(r.realPath(cryptKeys))
	for _, key := range keys {
		name := path.Join(cryptKeys, key.Name())
		if data, readErr := os.ReadFile(r.realPath(name)); readErr == nil {
			err = errors.Join(err, r.inside.Write(name, File{Data: string(data)}), r.inside.Write(r.own(name), File{Data: string(data)}))
		}
	}
	return err
}

// adaptCryptSetting makes git-crypt's filters name the program without the host's path. Without the key they fail with a reason, rather
// than being left out, which would commit the files unencrypted.
func adaptCryptSetting(setting gitops.Setting, hasKey bool) gitops.Setting {
	_, args, isCommand := strings.Cut(setting.Value, " ")
	switch {
	case !isCommand || (!strings.HasPrefix(setting.Key, "filter.git-crypt") && !strings.HasPrefix(setting.Key, "diff.git-crypt")):
	case hasKey:
		setting.Value = "git-crypt " + args
	default:
		setting.Value = "echo 'fr: this container has no git-crypt key; work on encrypted files on the host' >&2; false"
	}
	return setting
}
