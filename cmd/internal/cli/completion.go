package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"fr/cmd/internal/config"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/job"
)

type completionCmd struct{ shellArg }

func (completionCmd) Help() string {
	return examples("", "source <(fr completion bash)", "source <(fr completion zsh)", "fr completion fish | source")
}

func (c completionCmd) Run(a *app) error { return a.printScripts(c.completionScript()) }

// completers list the candidate values of a flag or argument. Its `complete` tag is the key.
var completers = map[string]func(*app, *repo.Project) []string{
	"recoveries": recoveryIDs,
	"rescues":    rescueIDs,
	"workspaces": func(_ *app, p *repo.Project) (names []string) {
		listing, _ := p.Store.List()
		for _, record := range listing.Records {
			names = append(names, record.Branch)
		}
		return names
	},
	"branches": func(a *app, p *repo.Project) []string {
		known, _ := p.Git.Branches(a.ctx)
		maps.Copy(known.Local, known.Origin)
		return slices.Sorted(maps.Keys(known.Local))
	},
	"clusters": func(_ *app, p *repo.Project) []string {
		settings, _ := config.LoadSettings(p.Home)
		return slices.Sorted(maps.Keys(settings.Clusters))
	},
	"profiles": func(a *app, p *repo.Project) []string {
		base, _ := p.Base(a.ctx)
		names, _ := profile.InFolder(base).Names(a.ctx)
		return names
	},
}

// workspaceCompleters are the completers whose candidates belong to the workspace that the typed flags select.
var workspaceCompleters = map[string]func(*app, workspace.Workspace) ([]string, error){
	"checkpoints": checkpointIDs,
	"jobs":        func(_ *app, w workspace.Workspace) ([]string, error) { return job.Names(w) },
	"services":    func(a *app, w workspace.Workspace) ([]string, error) { return w.Services(a.ctx) },
}

// completeCmd is the hidden command that the completion scripts call, passing the words up to the cursor.
// If it can't look the candidates up, it prints none instead of failing.
type completeCmd struct {
	Words []string `arg:"" optional:""`
}

func (c completeCmd) Run(a *app) error {
	if len(c.Words) == 0 {
		return nil
	}
	typed, partial := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	prefix := ""
	if name, value, hasValue := strings.Cut(partial, "="); hasValue && strings.HasPrefix(name, "--") {
		typed, prefix, partial = append(typed, name), name+"=", value
	}
	for _, candidate := range a.candidates(typed, partial) {
		if strings.HasPrefix(candidate, partial) {
			if err := a.printf("%s%s", prefix, candidate); err != nil {
				return err
			}
		}
	}
	return nil
}

// candidates walks the grammar along the typed words, and returns what may come next. The caller filters by partial.
func (a *app) candidates(typed []string, partial string) (offered []string) {
	node, selected, positionals := a.model.Node, workspaceFlags{}, 0
	var pending *kong.Value // a flag whose value is the next word
	for _, word := range typed {
		if node.DefaultCmd != nil && pending == nil && strings.HasPrefix(word, "-") {
			node = node.DefaultCmd
		}
		flags := visibleFlags(node)
		flag := slices.IndexFunc(flags, func(flag *kong.Flag) bool {
			return (word == "--"+flag.Name || word == "-"+string(flag.Short)) && !flag.IsBool()
		})
		child := slices.IndexFunc(node.Children, func(child *kong.Node) bool {
			return child.Name == word || slices.Contains(child.Aliases, word)
		})
		switch {
		case pending != nil:
			switch pending.Name {
			case "repo":
				selected.Repo = word
			case "branch":
				selected.Branch = branchName(word)
			}
			pending = nil
		case word == "--":
			return nil
		case flag >= 0:
			pending = flags[flag].Value
		case child >= 0:
			node = node.Children[child]
		case !strings.HasPrefix(word, "-"):
			if positionals++; len(node.Positional) >= positionals && node.Positional[positionals-1].Name == "branch" {
				selected.Branch = branchName(word)
			}
		}
	}
	switch {
	case pending != nil:
		return a.valueCandidates(pending, selected)
	case strings.HasPrefix(partial, "-"):
		for _, flag := range visibleFlags(cmp.Or(node.DefaultCmd, node)) {
			offered = append(offered, "--"+flag.Name)
		}
	case positionals < len(node.Positional) || (len(node.Positional) == 1 && node.Positional[0].IsCumulative()):
		argument := node.Positional[min(positionals, len(node.Positional)-1)]
		if flag := flagNamed(node, argument.Name); flag != nil { // the argument is another way to give that flag
			argument = flag.Value
		}
		return a.valueCandidates(argument, selected)
	default:
		for _, child := range visibleChildren(node) {
			offered = append(offered, child.Name)
		}
	}
	return offered
}

func (a *app) valueCandidates(value *kong.Value, selected workspaceFlags) []string {
	if value.Enum != "" {
		return value.EnumSlice()
	}
	if complete := completers[value.Tag.Get("complete")]; complete != nil {
		if p, err := selected.open(a); err == nil {
			return complete(a, p)
		}
	}
	if complete := workspaceCompleters[value.Tag.Get("complete")]; complete != nil {
		if w, err := selected.ProvideWorkspace(a); err == nil {
			names, _ := complete(a, w)
			return names
		}
	}
	return nil
}

func visibleFlags(node *kong.Node) []*kong.Flag { return slices.Concat(node.AllFlags(true)...) }

func visibleChildren(node *kong.Node) []*kong.Node {
	return slices.DeleteFunc(slices.Clone(node.Children), func(child *kong.Node) bool { return child.Hidden })
}
