package edit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// JSONStyle is one level of a file's indentation. Edits indent new items with it, because hujson's formatter would rewrite
// the whole file. In this file, depth is how many objects and lists enclose a value.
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

// JSONValue encodes content, indented for the given depth.
func JSONValue[T any](s JSONStyle, depth int, content T) (hujson.Value, error) {
	text, err := json.MarshalIndent(content, s.indent(depth), string(s))
	if err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(text)
}

// Member returns the value of an object's member, or nil if value is not an object or has no such member. If the name occurs
// twice, the last one counts, as it does when a harness reads the file.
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

// Ensure returns a member of the object value, which is at the given depth. A missing or null member is set to initial
// first.
func (s JSONStyle) Ensure(value *hujson.Value, depth int, name string, initial hujson.ValueTrimmed) *hujson.Value {
	if found := Member(value, name); found != nil {
		if found.Value.Kind() == 'n' {
			found.Value = initial
		}
		return found
	}
	object := value.Value.(*hujson.Object)
	added := hujson.ObjectMember{
		Name:  hujson.Value{Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: initial},
	}
	added.Name.BeforeExtra, object.AfterExtra = s.spaceForNewItem(object.AfterExtra, depth, len(object.Members))
	if n := len(object.Members); n > 0 && object.Members[n-1].Value.AfterExtra != nil {
		added.Value.AfterExtra = hujson.Extra{} // keep the object's trailing comma
	}
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1].Value
}

// AppendElement adds an element to a list at that depth.
func (s JSONStyle) AppendElement(array *hujson.Array, depth int, added hujson.Value) {
	added.BeforeExtra, array.AfterExtra = s.spaceForNewItem(array.AfterExtra, depth, len(array.Elements))
	if n := len(array.Elements); n > 0 && array.Elements[n-1].AfterExtra != nil {
		added.AfterExtra = hujson.Extra{}
	}
	array.Elements = append(array.Elements, added)
}

// spaceForNewItem takes the comments and whitespace before a closing bracket, and returns what to put before and after a new
// last item. items is the number of existing items.
func (s JSONStyle) spaceForNewItem(closing hujson.Extra, depth, items int) (before, after hujson.Extra) {
	comments := bytes.TrimRight(closing, " \t\n")
	after = closing[len(comments):]
	if items == 0 {
		after = hujson.Extra("\n" + s.indent(depth))
	}
	return hujson.Extra(string(comments) + "\n" + s.indent(depth+1)), after
}

// keepComments moves the comments before a removed item to next, the text that precedes the following item or closing
// bracket. If no items or comments are left, it removes the whitespace between the brackets.
func keepComments(before hujson.Extra, next *hujson.Extra, itemsLeft int) {
	if comments := bytes.TrimRight(before, " \t\n"); len(comments) > 0 {
		if !bytes.HasPrefix(*next, []byte("\n")) { // a line comment needs a newline to end it
			comments = append(slices.Clip(comments), '\n')
		}
		*next = slices.Concat(hujson.Extra(comments), *next)
	} else if itemsLeft == 0 && len(bytes.TrimSpace(*next)) == 0 {
		*next = nil
	}
}

// moveTrailingComma gives the new last item a trailing comma only if the removed last item had one. hujson writes a trailing
// comma whenever the last item's AfterExtra is not nil.
func moveTrailingComma(item *hujson.Value, removed hujson.Value, closing *hujson.Extra) {
	if removed.AfterExtra == nil {
		item.AfterExtra, *closing = nil, slices.Concat(item.AfterExtra, *closing)
	} else if item.AfterExtra == nil {
		item.AfterExtra = hujson.Extra{}
	}
}

// RemoveMember removes a member of an object, and keeps the comments before it. It reports whether the removal left the
// object empty, without even a comment.
func RemoveMember(value *hujson.Value, name string) (emptied bool) {
	object, i := findMember(value, name)
	if i < 0 {
		return false
	}
	removed, next := object.Members[i], &object.AfterExtra
	object.Members = slices.Delete(object.Members, i, i+1)
	if i < len(object.Members) {
		next = &object.Members[i].Name.BeforeExtra
	} else if i > 0 {
		moveTrailingComma(&object.Members[i-1].Value, removed.Value, next)
	}
	keepComments(removed.Name.BeforeExtra, next, len(object.Members))
	return len(object.Members) == 0 && object.AfterExtra == nil
}

// RemoveElements removes the elements of a list for which remove returns true. It keeps comments and reports as RemoveMember
// does.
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
		array.Elements = slices.Delete(array.Elements, i, i+1)
		if i < len(array.Elements) {
			next = &array.Elements[i].BeforeExtra
		} else if i > 0 {
			moveTrailingComma(&array.Elements[i-1], removed, next)
		}
		keepComments(removed.BeforeExtra, next, len(array.Elements))
		emptied = len(array.Elements) == 0 && array.AfterExtra == nil
	}
	return emptied
}
