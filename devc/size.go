package devc

import (
	"context"
	"slices"
)

// WrittenBytes returns, by id, the size of the files that each container has written over its image. It takes one call.
func (e Engine) WrittenBytes(ctx context.Context, ids ...string) (map[string]int64, error) {
	type sized struct {
		ID     string `json:"Id"`
		SizeRw int64
	}
	lists, err := query[[]sized](ctx, e, append([]string{"container", "inspect", "--size"}, ids...)...)
	sizes := map[string]int64{}
	for _, container := range slices.Concat(lists...) {
		sizes[container.ID] = container.SizeRw
	}
	return sizes, err
}
