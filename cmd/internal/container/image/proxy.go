package image

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"fr/cmd/internal/network"
	"fr/cmd/internal/program"
	"fr/devc"
)

// ForProxy returns the image that holds nothing but the proxy's program. It needs no registry.
func (b *Builder) ForProxy(ctx context.Context) (string, error) {
	content, err := program.ForEngine()
	if err != nil {
		return "", err
	}
	in := newInputs()
	in.sum.Write(content)
	once := *b // its inputs are all that it is made of, so to make it again would change nothing
	once.NoCache, once.Refresh = false, false
	name, err := once.buildIfMissing(ctx, "the proxy's image", in, func(name string, labels []devc.Label, _ io.Writer) error {
		var archive bytes.Buffer
		files := tar.NewWriter(&archive)
		err := files.WriteHeader(&tar.Header{Name: strings.TrimPrefix(network.ProgramPath, "/"), Mode: 0o755, Size: int64(len(content))})
		_, writeErr := files.Write(content)
		if err := errors.Join(err, writeErr, files.Close()); err != nil {
			return err
		}
		return b.Engine.Import(ctx, name, &archive, labels)
	})
	b.Used = once.Used
	return name, err
}
