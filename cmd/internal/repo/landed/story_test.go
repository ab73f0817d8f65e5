package landed_test

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"
)

// story is a random history of a branch and the default branch.
type story struct {
	t           *rapid.T
	out         stream
	main, topic modelCommit
	// mainTrees is every state of the default branch.
	mainTrees []modelTree
	// agreed is the branch as it was when last given to main, or updated from it.
	agreed modelTree
	// agreedAt is, for each cell, the index in mainTrees at which that happened.
	agreedAt [len(modelTree{})][cells]int
	// pending is the branch's commits that main has not been given.
	pending []delta
	// onMain and onTopic are what a revert chooses from.
	onMain, onTopic []delta
	// conflicted is set once a landing or an update has had to resolve a conflict.
	conflicted bool
	serial     int
}

// delta is what a commit changed. mark is set for a commit of the branch.
type delta struct {
	from, to modelTree
	mark     int
}

type truth int

const (
	// delivered means that main was given all of the branch.
	delivered truth = iota
	// owed means that main has never had some change of the branch's.
	owed
	// coincident means that main made the rest of the changes on its own. Either answer is right.
	coincident
)

func (s *story) truth() truth {
	if s.topic.tree == s.agreed {
		return delivered
	}
	for i, f := range s.topic.tree {
		for cell, value := range f {
			has := func(t modelTree) bool { return t[i][cell] == value }
			if !f.exists() { // another file in its place is a deletion too
				has = func(t modelTree) bool { return t[i][birthCell] != s.agreed[i][birthCell] }
			}
			if s.agreed[i][cell] != value && !slices.ContainsFunc(s.mainTrees[s.agreedAt[i][cell]:], has) {
				return owed
			}
		}
	}
	return coincident
}

// tell draws a story: one or two rounds of work that each end in a landing, and an aftermath.
func tell(t *rapid.T) *story {
	s := &story{t: t}
	var root modelTree
	for i := range len(root) - 1 {
		root[i] = s.newFile()
	}
	s.main = s.out.commit(root)
	s.topic, s.agreed, s.mainTrees = s.main, root, []modelTree{root}
	for range 1 + s.pick(2) {
		s.editTopic()
		s.some(5, s.editTopic, s.editTopic, s.editMain, s.editMain, s.revertTopic, s.revertMain, s.update, s.keepUp, s.reworkTopic)
		s.one(s.squash, s.squash, s.squash, s.rebase, s.rebase, s.pickSome, s.merge, s.fastForward)
	}
	s.some(4, s.editMain, s.editMain, s.reworkLanded, s.reworkLanded, s.revertMain, s.editTopic, s.revertTopic, s.update)
	return s
}

// pick is close to uniform, where rapid's integers favour small values.
func (s *story) pick(n int) int {
	value := 0
	for _, bit := range rapid.SliceOfN(rapid.Bool(), 8, 8).Draw(s.t, "choice") {
		value *= 2
		if bit {
			value++
		}
	}
	return value % n
}

func (s *story) one(moves ...func()) { moves[s.pick(len(moves))]() }

func (s *story) some(most int, moves ...func()) {
	for range s.pick(most + 1) {
		s.one(moves...)
	}
}

func (s *story) unique(format string) string {
	s.serial++
	return fmt.Sprintf(format, s.serial)
}

func (s *story) newFile() modelFile {
	f := modelFile{birthCell: s.unique("born%d"), nameCell: s.unique("file%d"), modeCell: "100644"}
	for cell := firstLine; cell < cells; cell++ {
		f[cell] = s.unique("line %d\n")
	}
	f[firstLine+1] = noLine
	return f
}

func (s *story) edited(tree modelTree) modelTree {
	for range 1 + s.pick(2) {
		i := s.pick(len(tree))
		f, cell := &tree[i], firstLine
		if i != binaryFile {
			cell += s.pick(cells - firstLine)
		}
		switch kind := s.pick(10); {
		case !f.exists():
			*f = s.newFile()
		case kind == 9:
			*f = modelFile{}
		case kind == 8:
			f[nameCell] = s.unique("folder/file%d")
		case kind == 7:
			f[modeCell] = map[string]string{"100644": "100755", "100755": "100644"}[f[modeCell]]
		case kind == 6 && f[cell] != noLine:
			f[cell] += f[cell]
		case kind == 5 && f[cell] != noLine:
			f[cell] = noLine
		default:
			f[cell] = s.unique("line %d\n")
		}
	}
	return tree
}

func (s *story) reverted(tree modelTree, past []delta) modelTree {
	if len(past) == 0 {
		return tree
	}
	d := past[len(past)-1-s.pick(min(3, len(past)))]
	return tree.apply(d.to, d.from)
}

// reworked rewrites a line that a recent one of the past commits changed, if there is one.
func (s *story) reworked(tree modelTree, past []delta) modelTree {
	if len(past) == 0 {
		return s.edited(tree)
	}
	d := past[len(past)-1-s.pick(min(3, len(past)))]
	for i, f := range tree {
		for cell := firstLine; cell < cells; cell++ {
			if f.exists() && d.from[i][cell] != d.to[i][cell] {
				tree[i][cell] = s.unique("line %d\n")
				return tree
			}
		}
	}
	return s.edited(tree)
}

func (s *story) reworkTopic()  { s.commitTopic("rework", s.reworked(s.topic.tree, s.onTopic)) }
func (s *story) reworkLanded() { s.commitMain("rework", s.reworked(s.main.tree, s.onTopic)) }

// keepUp merges main into the branch two or three times, while main keeps rewriting its own lines.
func (s *story) keepUp() {
	for range 2 + s.pick(2) {
		s.commitMain("rework", s.reworked(s.main.tree, s.onMain))
		s.updateBy(true)
		s.some(1, s.editTopic)
	}
}

func (s *story) editMain()    { s.commitMain("edit", s.edited(s.main.tree)) }
func (s *story) revertMain()  { s.commitMain("revert", s.reverted(s.main.tree, s.onMain)) }
func (s *story) editTopic()   { s.commitTopic("edit", s.edited(s.topic.tree)) }
func (s *story) revertTopic() { s.commitTopic("revert", s.reverted(s.topic.tree, s.onTopic)) }

func (s *story) commitMain(why string, tree modelTree) { s.moveMain(why, s.out.commit(tree, s.main)) }

func (s *story) moveMain(why string, to modelCommit) {
	d := delta{from: s.main.tree, to: to.tree}
	s.t.Logf("main: %s%v", why, d)
	s.main, s.onMain, s.mainTrees = to, append(s.onMain, d), append(s.mainTrees, to.tree)
}

func (s *story) commitTopic(why string, tree modelTree) {
	d := delta{s.topic.tree, tree, s.out.marks + 1}
	s.t.Logf("topic: %s%v", why, d)
	s.topic, s.onTopic, s.pending = s.out.commit(tree, s.topic), append(s.onTopic, d), append(s.pending, d)
}

func (s *story) agree(tree modelTree) {
	for i, f := range tree {
		for cell, value := range f {
			if s.agreed[i][cell] != value {
				s.agreedAt[i][cell] = len(s.mainTrees) - 1
			}
		}
	}
	s.agreed = tree
}

// deliver gives main the branch as tree has it. original is the mark of the commit that is picked, or 0.
func (s *story) deliver(how string, original int, tree modelTree, merged ...modelCommit) {
	s.conflicted = s.conflicted || s.agreed.conflict(s.main.tree, tree)
	s.moveMain(how, s.out.copyOf(original, s.main.tree.apply(s.agreed, tree), append([]modelCommit{s.main}, merged...)...))
	s.agree(tree)
}

func (s *story) squash() {
	s.deliver("squash", 0, s.topic.tree)
	s.pending = nil
}

func (s *story) merge() {
	s.deliver("merge", 0, s.topic.tree, s.topic)
	s.pending = nil
}

func (s *story) rebase() {
	for _, d := range s.pending {
		s.deliver("rebase", d.mark, s.agreed.replay(d))
	}
	s.pending = nil
	if s.agreed != s.topic.tree { // what a merge resolved, or a pick put out of order
		s.squash()
	}
}

// pickSome may leave commits out, and lets main move between the others.
func (s *story) pickSome() {
	var left []delta
	for _, d := range s.pending {
		if s.pick(3) == 2 {
			left = append(left, d)
			continue
		}
		s.deliver("pick", d.mark, s.agreed.replay(d))
		s.some(1, s.editMain)
	}
	s.pending = left
}

func (s *story) fastForward() {
	s.update()
	s.moveMain("fast-forward", s.topic)
	s.agree(s.topic.tree)
	s.pending = nil
}

func (s *story) update() { s.updateBy(s.pick(2) == 0) }

// updateBy brings main into the branch by a merge or a rebase. Either side may win the conflicts.
func (s *story) updateBy(merge bool) {
	tree := s.main.tree.apply(s.agreed, s.topic.tree)
	if s.pick(3) == 2 {
		tree = s.topic.tree.apply(s.agreed, s.main.tree)
	}
	s.conflicted = s.conflicted || s.agreed.conflict(s.main.tree, s.topic.tree)
	s.agree(s.main.tree)
	if merge {
		s.t.Logf("topic: merge main%v", delta{from: s.topic.tree, to: tree})
		s.topic = s.out.commit(tree, s.topic, s.main)
		return
	}
	s.t.Logf("topic: reset to main")
	replayed := s.pending
	s.topic, s.pending = s.main, nil
	for _, d := range replayed {
		s.commitTopic("rebase", s.topic.tree.apply(d.from, d.to))
	}
	if s.topic.tree != tree {
		s.commitTopic("resolve", tree)
	}
}

func (d delta) String() string {
	text := ""
	for i, from := range d.from {
		switch to := d.to[i]; {
		case from == to:
		case !from.exists() || !to.exists():
			text += fmt.Sprintf(" [%d] %q to %q;", i, from, to)
		default:
			for cell := range cells {
				if from[cell] != to[cell] {
					text += fmt.Sprintf(" [%d.%d] %q to %q;", i, cell, from[cell], to[cell])
				}
			}
		}
	}
	return text
}
