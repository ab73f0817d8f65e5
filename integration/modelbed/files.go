package modelbed

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

func put(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
}

// editJSON changes the object that keys lead to in a file, and makes it if need be.
func editJSON(path string, keys []string, change func(object)) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var root object
	if err := json.Unmarshal(content, &root); err != nil {
		return err
	}
	at := root
	for _, key := range keys {
		inner, ok := at[key].(object)
		if !ok {
			inner = object{}
			at[key] = inner
		}
		at = inner
	}
	change(at)
	return put(path, encode(root))
}
