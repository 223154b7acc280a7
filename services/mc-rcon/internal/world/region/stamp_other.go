//go:build !unix

package region

import (
	"os"
	"time"
)

// InodeStamp returns no stamp. Windows has no change time, and may not update a file's other times
// while the server keeps it open.
func InodeStamp(*os.File) (stamp string, changed time.Time) { return "", time.Time{} }
