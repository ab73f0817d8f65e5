package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"fr/state/safefs"
)

// MaxEventSize is the size limit of an event, which holds the whole content of a file that is written.
const MaxEventSize = 64 << 20

// Read decodes one JSON object into the struct T. It does not wait for the
// input to end, nor for longer than patience. A field of another type than T's is left zero.
func Read[T any](ctx context.Context, in io.Reader, patience time.Duration) (T, error) {
	type result struct {
		event T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		event, err := decode[T](in)
		done <- result{event, err}
	}()
	var none T
	select {
	case r := <-done:
		return r.event, r.err
	case <-time.After(patience):
		return none, fmt.Errorf("no whole event arrived on stdin within %s", patience)
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func decode[T any](in io.Reader) (event T, err error) {
	limited := &io.LimitedReader{R: in, N: MaxEventSize}
	err = json.NewDecoder(safefs.DecodeStream(limited)).Decode(&event)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil || (isMismatch && mismatch.Field != ""):
		return event, nil
	case isMismatch:
		return event, errors.New("the event is not a JSON object")
	case limited.N == 0:
		return event, fmt.Errorf("the event is larger than %d MiB", MaxEventSize>>20)
	case errors.Is(err, io.EOF):
		return event, errors.New("the event is empty")
	}
	return event, fmt.Errorf("the event is not valid JSON: %w", err)
}
