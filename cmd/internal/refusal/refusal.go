// Package refusal defines the error that tells a user what fr would not do, why, and what to do next.
package refusal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Error is a refusal. Its JSON form is what --format json prints.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Details are reasons, paths or candidates. Each is printed on its own line.
	Details []string `json:"details,omitempty"`
	// Output is the output of a tool that failed, verbatim.
	Output string `json:"output,omitempty"`
	// Next is what the user should do next.
	Next string `json:"next,omitempty"`

	cause error
}

// New starts a refusal with what was refused and why.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Listing adds detail lines.
func (e *Error) Listing(details ...string) *Error {
	e.Details = append(e.Details, details...)
	return e
}

// Because adds the error that caused the refusal. Its text is shown verbatim.
func (e *Error) Because(cause error) *Error {
	e.cause, e.Output = cause, cause.Error()
	return e
}

// Then sets the next step.
func (e *Error) Then(format string, args ...any) *Error {
	e.Next = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string {
	return strings.TrimSpace(strings.Join(append([]string{e.Message}, e.Details...), "\n  ") + "\n" + e.Output)
}

func (e *Error) Unwrap() error { return e.cause }

// Is reports whether err is a refusal with one of the codes.
func Is(err error, codes ...Code) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, refused.Code)
}
