package safefs

import (
	"fmt"
	"slices"

	"github.com/moby/sys/mountinfo"
)

// MountPoints returns the mount points at or under any of the folders, sorted. Comparing devices would miss a bind mount.
func MountPoints(dirs ...string) ([]string, error) {
	mounts, err := mountinfo.GetMounts(nil)
	if err != nil {
		return nil, fmt.Errorf("list the mount points: %w", err)
	}
	var points []string
	for _, dir := range dirs {
		dir = RealPath(dir)
		for _, mount := range mounts {
			if _, inside := Within(dir, mount.Mountpoint); inside {
				points = append(points, mount.Mountpoint)
			}
		}
	}
	slices.Sort(points)
	return slices.Compact(points), nil
}

// CheckNoMounts fails if a folder is or holds a mount point, since deleting it would empty what is mounted there.
func CheckNoMounts(dir string) error {
	points, err := MountPoints(dir)
	if len(points) > 0 {
		return fmt.Errorf("%s is a mount point, and fr deletes nothing across one; unmount it", points[0])
	}
	return err
}
