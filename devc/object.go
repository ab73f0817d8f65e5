package devc

import "encoding/json"

// Object is a JSON object of which fr reads and changes a few members, and
// passes on the rest as they are.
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
		panic(err) // only a type that JSON can't hold, which is a bug
	}
	o[key] = encoded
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
