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

// MaxEventSize is the size limit of an event. It is large because an event contains the whole text of a file being
// written.
const MaxEventSize = 64 << 20

// Read decodes one JSON object into the struct T. It returns as soon as the object is complete, without waiting for the
// input to end, and fails if nothing arrives for timeout. A field whose JSON value has the wrong type is left zero.
func Read[T any](ctx context.Context, in io.Reader, timeout time.Duration) (T, error) {
	type result struct {
		event T
		err   error
	}
	done := make(chan result, 1)
	silence := time.NewTimer(timeout)
	go func() {
		event, err := decode[T](io.TeeReader(in, resetter{silence, timeout}))
		done <- result{event, err}
	}()
	var none T
	select {
	case r := <-done:
		return r.event, r.err
	case <-silence.C:
		return none, fmt.Errorf("no complete event arrived on stdin within %s", timeout)
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// resetter restarts a timer at each write.
type resetter struct {
	timer  *time.Timer
	length time.Duration
}

func (r resetter) Write(data []byte) (int, error) {
	r.timer.Reset(r.length)
	return len(data), nil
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
