package cli

import (
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"fr/integration/testrepo"
)

// kong notices a missing provider only when the command runs, so this test checks all commands up front.
func TestEachRunParameterHasAProvider(t *testing.T) {
	parser, err := newParser(&grammar{}, &app{})
	testrepo.Must(t, err)
	for _, command := range parser.Model.Leaves(false) {
		provided := map[reflect.Type]bool{reflect.TypeFor[*app](): true}
		for node := command; node != nil; node = node.Parent {
			addProvidedTypes(provided, node)
		}
		for parameter := range command.Target.Addr().MethodByName("Run").Type().Ins() {
			if !provided[parameter] {
				t.Errorf("%s: nothing provides %s", command.FullPath(), parameter)
			}
		}
	}
}

func addProvidedTypes(provided map[reflect.Type]bool, node *kong.Node) {
	for method := range node.Target.Addr().Type().Methods() {
		if strings.HasPrefix(method.Name, "Provide") {
			provided[method.Type.Out(0)] = true
		}
	}
}
