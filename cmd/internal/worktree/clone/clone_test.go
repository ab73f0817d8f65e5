package clone

import (
	"errors"
	"os"
	"testing"

	"fr/integration/testrepo"
)

const describe = `find . -mindepth 1 ! -type p -printf '%p %y %m %T@ %l\n' | sort; find . -type f -exec cksum {} + | sort`

func TestACopyHasTheSameBytesModesAndTimes(t *testing.T) {
	from, to := testrepo.Dir(t.TempDir()), testrepo.Dir(t.TempDir()+"/copy")
	from.Sh(t, `for n in $(seq 50); do mkdir -p $n/deep; echo $n >$n/deep/file; done
		head -c 3000000 /dev/urandom >large; touch empty 'odd
name'; chmod 777 empty; chmod 400 large; ln -s /etc outside; ln -s missing dangling; ln large second; mkfifo pipe; chmod 555 1`)
	t.Cleanup(func() { _ = errors.Join(os.Chmod(from.Path("1"), 0o700), os.Chmod(to.Path("1"), 0o700)) })
	size, err := Tree(t.Context(), string(from), string(to), nil)
	testrepo.Must(t, err)
	if got, want := to.Sh(t, describe), from.Sh(t, describe); got != want || size != 6_000_141 {
		t.Errorf("the copy, of %d bytes, is\n%s\nwant\n%s", size, got, want)
	}
	if shared := to.Sh(t, `find . -type f -links +1 -o -type p`); shared != "" {
		t.Errorf("shared or special: %s", shared)
	}
}

func TestOnlyWhatIsNewIsCopiedAndNothingIsReplaced(t *testing.T) {
	from, kept, to := testrepo.Dir(t.TempDir()), t.TempDir()+"/kept", testrepo.Dir(t.TempDir())
	from.Sh(t, `mkdir src docs linked; touch src/old docs/old edited`)
	before, err := TakeInventory(string(from))
	testrepo.Must(t, err)
	from.Sh(t, `mkdir -p deps/a; echo new | tee deps/a/file src/new linked/new taken edited`)
	skip, changed, err := before.Since(string(from))
	testrepo.Must(t, err)
	_, err = Tree(t.Context(), string(from), kept, skip)
	testrepo.Must(t, err)

	to.Sh(t, `mkdir src elsewhere; ln -s elsewhere linked; ln -s elsewhere .fr-filling; echo own >taken`)
	testrepo.Must(t, Into(t.Context(), kept, string(to)))
	const want = ". ./deps ./deps/a ./deps/a/file ./elsewhere ./linked ./src ./src/new ./taken own"
	if got := to.Sh(t, `echo $(find . | LC_ALL=C sort) $(cat taken)`); got != want || len(changed) != 1 || changed[0] != "edited" {
		t.Errorf("got %s, with %q changed; want %s", got, changed, want)
	}
}
