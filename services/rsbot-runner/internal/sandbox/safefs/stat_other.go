//go:build !linux

package safefs

import "io/fs"

func allocated(info fs.FileInfo) int64 { return info.Size() }

// ID returns nothing of use. It exists so that the runner builds on systems other than Linux.
func ID(fs.FileInfo) FileID { return FileID{} }
