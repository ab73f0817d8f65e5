package cli

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"
)

// branchArg is embedded by every command that takes its branch as an argument too, as in `fr push feat/login`. The command reads only
// its --branch flag.
type branchArg struct {
	BranchArg branchName `arg:"" optional:"" name:"branch" help:"The same as --branch."`
}

// AfterApply is called by kong. It gives the argument to the flag.
func (b branchArg) AfterApply(parsed *kong.Context) error {
	if b.BranchArg == "" {
		return nil
	}
	flag := flagNamed(parsed.Selected(), "branch")
	return flag.Parse(kong.ScanAsType(kong.FlagValueToken, string(b.BranchArg)), flag.Target)
}

func flagNamed(command *kong.Node, name string) *kong.Flag {
	for _, flag := range command.Flags {
		if flag.Name == name {
			return flag
		}
	}
	return nil
}

// adjustTargetFlags applies the rules of the flags that say what a command acts on: --branch is also -b, and none takes two values.
func adjustTargetFlags(parser *kong.Kong) error {
	for _, command := range parser.Model.Leaves(false) {
		for _, flag := range command.Flags {
			switch flag.Name {
			case "branch":
				flag.Short = 'b'
				fallthrough
			case "repo", "worktree":
				flag.Mapper = &oneValue{Mapper: flag.Mapper}
			}
		}
	}
	return nil
}

// oneValue refuses a second, different value of a flag, where kong would let the last one win.
type oneValue struct {
	kong.Mapper
	first *string
}

func (o *oneValue) Decode(ctx *kong.DecodeContext, target reflect.Value) error {
	if token := ctx.Scan.Peek(); token.Type == kong.ShortFlagTailToken { // kong would make the = of -b=x a part of the value
		ctx.Scan.Pop()
		ctx.Scan.PushTyped(strings.TrimPrefix(token.String(), "="), kong.FlagValueToken)
	}
	value := ctx.Scan.Peek().String()
	if o.first != nil && *o.first != value {
		return fmt.Errorf("it is given twice, as %q and as %q, and takes only one", *o.first, value)
	}
	o.first = &value
	return o.Mapper.Decode(ctx, target)
}
