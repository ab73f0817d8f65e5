package main

import "fmt"

func init() { suites["down"] = benchDown }

// benchDown holds down of a worktree with 20,000 of something against one with 2,000. Each script makes $1 of them.
func benchDown(b *bed) {
	b.repo("app", 100, map[string]string{".gitignore": "__pycache__/\nnode_modules/\ndata/\n"})
	for _, content := range []struct{ name, script string }{
		{"__pycache__ folders", `seq -f p%g/__pycache__ $1 | xargs mkdir -p; seq -f p%g/__pycache__/m.pyc $1 | xargs touch`},
		{"folders in node_modules", `seq -f node_modules/m%g $1 | xargs mkdir -p; seq -f node_modules/m%g/i.js $1 | xargs touch`},
		{"rescued files", `mkdir data; seq -f data/%g $1 | xargs touch`},
		{"rescued folders", `seq -f data/%g $1 | xargs mkdir -p; seq -f data/%g/f $1 | xargs touch`},
	} {
		with := func(count int) side {
			return side{
				before: func() {
					dir := b.run("fr", "isolation", "up", "--branch", "w", "--print-path")
					b.sh(`cd "$2"; `+content.script+`; sync`, fmt.Sprint(count), dir)
				},
				run:   func() { b.run("fr", "isolation", "down", "--branch", "w") },
				after: func() { b.sh(`rm -rf "$HOME/.cache/fr/rescues"`) },
			}
		}
		b.compare("down, 20,000 / 2,000 "+content.name, 11, 4, with(20000), with(2000))
	}
}
