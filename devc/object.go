package devc

import (
	"encoding/json"
	"maps"
)

// Object is a JSON object whose members stay undecoded, so that fr can read and change a few and pass on the rest
// unchanged.
type Object map[string]json.RawMessage

// Get returns a member, or the zero value when it is missing or of another type.
func Get[T any](o Object, key string) T {
	var value T
	if json.Unmarshal(o[key], &value) != nil {
		var zero T
		return zero
	}
	return value
}

// Set replaces a member.
func Set[T any](o Object, key string, value T) {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // only a type that JSON can't represent fails, and that is a bug in the caller
	}
	o[key] = encoded
}

// Clone returns a copy that is never nil, so that Set can be used on it.
func (o Object) Clone() Object {
	clone := Object{}
	maps.Copy(clone, o)
	return clone
}

// Delete removes members.
func (o Object) Delete(keys ...string) {
	for _, key := range keys {
		delete(o, key)
	}
}

// Only returns a copy with just those members.
func (o Object) Only(keys ...string) Object {
	kept := Object{}
	for _, key := range keys {
		if value, present := o[key]; present {
			kept[key] = value
		}
	}
	return kept
}
