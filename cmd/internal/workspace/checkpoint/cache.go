package checkpoint

import (
	"fmt"
	"hash/crc32"
	"os"
)

// cache is a file that saves a reading some work. Its first line says what its content is true of, and has a checksum, so it is safe to
// lose or to cut short.
type cache string

func (c cache) header(key string, content []byte) string {
	return fmt.Sprintf("1 %08x %s\n", crc32.ChecksumIEEE(content), key)
}

// read returns the content, if it was written for that key.
func (c cache) read(key string) ([]byte, bool) {
	data, _ := os.ReadFile(string(c))
	size := len(c.header(key, nil))
	if len(data) < size || string(data[:size]) != c.header(key, data[size:]) {
		return nil, false
	}
	return data[size:], true
}

// write ignores a failure. It deletes the old file first, because ext4 would otherwise write the new one to disk at once.
func (c cache) write(key string, content []byte) {
	_ = os.Remove(string(c))
	_ = os.WriteFile(string(c), append([]byte(c.header(key, content)), content...), 0o600)
}
