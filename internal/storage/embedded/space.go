package embedded

import (
	"fmt"
	"syscall"
)

// lowSpace is less than Postgres needs for new data, or for a few files of its journal.
const lowSpace = 64 << 20

// explainFullDisk puts a lack of space first in a server's failure. The server's
// log cannot be relied on for that, since it is on the same disk.
func explainFullDisk(path string, failure error) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(path, &disk) != nil {
		return failure
	}
	free := disk.Bavail * uint64(disk.Bsize)
	if free >= lowSpace {
		return failure
	}
	return fmt.Errorf("the disk that holds %s has only %d MiB of space left; free some, or choose another --data-dir\n%w",
		path, free>>20, failure)
}
