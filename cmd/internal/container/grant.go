package container

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// grantAccess lets the user with that id, and the operator, write to all that is in a folder now or later. It uses Linux's access control
// lists, so the files keep their owner, as git on the host requires. It follows no link out of the folder, and passes over what
// belongs to someone else, such as a mount point that the engine made.
func grantAccess(dir string, uid uint32) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	users := []uint32{uid, uint32(os.Getuid())}
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.IsDir() || entry.Type().IsRegular()) {
			err = grantOne(root, name, users)
		}
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func grantOne(root *os.Root, name string, users []uint32) error {
	file, err := root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	list := accessList(info.Mode(), users)
	if err := unix.Fsetxattr(int(file.Fd()), "system.posix_acl_access", list, 0); err != nil || !info.IsDir() {
		return err
	}
	return unix.Fsetxattr(int(file.Fd()), "system.posix_acl_default", list, 0)
}

// accessList encodes, as the kernel stores it, a list that gives the users the permissions of the file's owner.
func accessList(mode fs.FileMode, users []uint32) []byte {
	const version, noID = 2, 0xffffffff
	const ownerTag, userTag, groupTag, maskTag, othersTag = 0x01, 0x02, 0x04, 0x10, 0x20
	list := binary.LittleEndian.AppendUint32(nil, version)
	add := func(tag uint16, permissions fs.FileMode, id uint32) {
		list = binary.LittleEndian.AppendUint16(list, tag)
		list = binary.LittleEndian.AppendUint16(list, uint16(permissions&7))
		list = binary.LittleEndian.AppendUint32(list, id)
	}
	add(ownerTag, mode>>6, noID)
	for _, user := range slices.Compact(slices.Sorted(slices.Values(users))) {
		add(userTag, mode>>6, user)
	}
	add(groupTag, mode>>3, noID)
	add(maskTag, mode>>6|mode>>3, noID)
	add(othersTag, mode, noID)
	return list
}
