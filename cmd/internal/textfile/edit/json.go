package edit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// JSONStyle is a file's unit of indentation. hujson's own formatter would rewrite the whole file.
type JSONStyle string

// StyleOf returns the indentation that a file uses.
func StyleOf(root *hujson.Object) JSONStyle {
	if len(root.Members) > 0 {
		before := root.Members[0].Name.BeforeExtra
		if i := bytes.LastIndexByte(before, '\n'); i >= 0 && len(bytes.TrimSpace(before[i:])) == 0 {
			return JSONStyle(before[i+1:])
		}
	}
	return "  "
}

func (s JSONStyle) indent(depth int) string { return strings.Repeat(string(s), depth) }

// JSONValue encodes content for a place at that depth.
func JSONValue[T any](s JSONStyle, depth int, content T) (hujson.Value, error) {
	text, err := json.MarshalIndent(content, s.indent(depth), string(s))
	if err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(text)
}

// Member returns nil when there is none. Of two with one name the last counts, as it does for the harness.
func Member(value *hujson.Value, name string) *hujson.Value {
	if object, i := findMember(value, name); i >= 0 {
		return &object.Members[i].Value
	}
	return nil
}

func findMember(value *hujson.Value, name string) (*hujson.Object, int) {
	if value == nil {
		return nil, -1
	}
	if object, ok := value.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(object.Members) {
			if literal, ok := m.Name.Value.(hujson.Literal); ok && literal.String() == name {
				return object, i
			}
		}
	}
	return nil, -1
}

// Ensure returns a member of an object at that depth. One that is missing or null becomes initial.
func (s JSONStyle) Ensure(value *hujson.Value, depth int, name string, initial hujson.ValueTrimmed) *hujson.Value {
	if found := Member(value, name); found != nil {
		if found.Value.Kind() == 'n' {
			found.Value = initial
		}
		return found
	}
	object := value.Value.(*hujson.Object)
	added := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: initial}}
	added.Name.BeforeExtra, object.AfterExtra = s.makeRoom(object.AfterExtra, depth, len(object.Members))
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		added.Value.AfterExtra = hujson.Extra{} // the trailing comma stays last
	}
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1].Value
}

// AppendElement adds an element to a list at that depth.
func (s JSONStyle) AppendElement(array *hujson.Array, depth int, added hujson.Value) {
	added.BeforeExtra, array.AfterExtra = s.makeRoom(array.AfterExtra, depth, len(array.Elements))
	if n := len(array.Elements); n > 0 && array.Elements[n-1].AfterExtra != nil {
		added.AfterExtra = hujson.Extra{}
	}
	array.Elements = append(array.Elements, added)
}

// makeRoom takes what precedes a closing bracket, and returns what is to stand before and after a new last item.
func (s JSONStyle) makeRoom(closing hujson.Extra, depth, items int) (before, after hujson.Extra) {
	comments := bytes.TrimRight(closing, " \t\n")
	if after = closing[len(comments):]; items == 0 {
		after = hujson.Extra("\n" + s.indent(depth))
	}
	return hujson.Extra(string(comments) + "\n" + s.indent(depth+1)), after
}

// closeUp undoes makeRoom: the comments before a removed item go to what follows it.
func closeUp(before hujson.Extra, next *hujson.Extra, itemsLeft int) {
	if comments := bytes.TrimRight(before, " \t\n"); len(comments) > 0 {
		if !bytes.HasPrefix(*next, []byte("\n")) { // a // comment must end
			comments = append(slices.Clip(comments), '\n')
		}
		*next = slices.Concat(hujson.Extra(comments), *next)
	} else if itemsLeft == 0 && len(bytes.TrimSpace(*next)) == 0 {
		*next = nil
	}
}

// makeLast gives an item a trailing comma only if the removed one had it. hujson writes one for any AfterExtra but nil.
func makeLast(item *hujson.Value, removed hujson.Value, closing *hujson.Extra) {
	if removed.AfterExtra == nil {
		item.AfterExtra, *closing = nil, slices.Concat(item.AfterExtra, *closing)
	} else if item.AfterExtra == nil {
		item.AfterExtra = hujson.Extra{}
	}
}

// RemoveMember reports whether it left the object with nothing, not even a comment.
func RemoveMember(value *hujson.Value, name string) (emptied bool) {
	object, i := findMember(value, name)
	if i < 0 {
		return false
	}
	removed, next := object.Members[i], &object.AfterExtra
	if object.Members = slices.Delete(object.Members, i, i+1); i < len(object.Members) {
		next = &object.Members[i].Name.BeforeExtra
	} else if i > 0 {
		makeLast(&object.Members[i-1].Value, removed.Value, next)
	}
	closeUp(removed.Name.BeforeExtra, next, len(object.Members))
	return len(object.Members) == 0 && object.AfterExtra == nil
}

// RemoveElements is RemoveMember for the elements of a list that remove picks.
func RemoveElements(value *hujson.Value, remove func(*hujson.Value) bool) (emptied bool) {
	if value == nil || value.Value.Kind() != '[' {
		return false
	}
	array := value.Value.(*hujson.Array)
	for i := len(array.Elements) - 1; i >= 0; i-- {
		if !remove(&array.Elements[i]) {
			continue
		}
		removed, next := array.Elements[i], &array.AfterExtra
		if array.Elements = slices.Delete(array.Elements, i, i+1); i < len(array.Elements) {
			next = &array.Elements[i].BeforeExtra
		} else if i > 0 {
			makeLast(&array.Elements[i-1], removed, next)
		}
		closeUp(removed.BeforeExtra, next, len(array.Elements))
		emptied = len(array.Elements) == 0 && array.AfterExtra == nil
	}
	return emptied
}
