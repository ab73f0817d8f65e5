package helper

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"

	"fr/cmd/internal/pod/link"
)

// account is a user of the container.
type account struct {
	syscall.Credential
	name, home string
	// isOther means that it is not the helper's own.
	isOther bool
}

// findAccount reads USER[:GROUP], by names or numbers, as an engine does. "" is the helper's own.
func findAccount(written string) (account, error) {
	own := strconv.Itoa(os.Getuid())
	name, group, _ := strings.Cut(cmp.Or(written, own), ":")
	found, err := user.Lookup(name)
	if isNumber(name) {
		if found, err = user.LookupId(name); err != nil {
			found, err = &user.User{Uid: name, Gid: "0", Username: name, HomeDir: "/"}, nil
		}
	}
	if err != nil {
		return account{}, fmt.Errorf("%s%s", link.NoUser, name)
	}
	if group != "" && !isNumber(group) {
		named, err := user.LookupGroup(group)
		if err != nil {
			return account{}, fmt.Errorf("the image has no group %s", group)
		}
		group = named.Gid
	}
	a := account{name: cmp.Or(written, found.Username), home: found.HomeDir, isOther: found.Uid != own}
	if a.isOther && os.Getuid() != 0 {
		return a, fmt.Errorf("the container runs as the user %s, who can't become %s", own, name)
	}
	a.Uid, a.Gid = number(found.Uid), number(cmp.Or(group, found.Gid))
	groups, _ := found.GroupIds() // the image may list none
	for _, id := range groups {
		a.Groups = append(a.Groups, number(id))
	}
	return a, nil
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func number(text string) uint32 {
	value, _ := strconv.ParseUint(text, 10, 32) // the caller knows that it is one
	return uint32(value)
}
