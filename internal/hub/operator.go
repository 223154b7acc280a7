package hub

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/waygate/waygate/internal/datadir"
)

const operatorVersion = 1

// operatorFile is the data folder's own credential. Whoever can read the folder
// is the operator. It is made anew at every start.
type operatorFile struct {
	V   int    `json:"v"`
	URL string `json:"url"`
}

func operatorPath(dataDir string) string { return filepath.Join(dataDir, OperatorFile) }

// OperatorURL returns the operator's NATS URL for the hub that last started in dataDir.
func OperatorURL(dataDir string) (string, error) {
	var file operatorFile
	err := datadir.Load(operatorPath(dataDir), operatorVersion, &file)
	return file.URL, err
}

// publishOperator creates the operator's user, and writes its login to the data folder for the waygate command.
func (h *Hub) publishOperator() error {
	name, password, err := h.users.add(operator, operatorRow, false)
	if err != nil {
		return err
	}
	addr := *h.Addr()
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	file := operatorFile{operatorVersion, h.loginURL(name, password, addr.String())}
	if err = datadir.Save(operatorPath(h.dataDir), file); err == nil {
		return os.RemoveAll(sparePath(h.dataDir))
	}
	if err = reuseSpare(h.dataDir, file); err != nil && diskIsFull(h.dataDir) {
		h.log.Error("waygate commands cannot reach this hub until it is restarted with space on its disk", "error", err)
		return nil
	}
	return err
}

// sparePath returns where the last credential's file is kept after a stop. It reserves disk space, so that
// a hub can start on a full disk. It has a temporary file's name, which a backup leaves out.
func sparePath(dataDir string) string { return filepath.Join(dataDir, "hub", ".operator.tmp") }

// reuseSpare writes the credential over the last one, which takes no new space.
func reuseSpare(dataDir string, file operatorFile) error {
	data, err := json.Marshal(file)
	// A hub that was killed has left its credential in place, so removeOperator turns that into the spare.
	if err := errors.Join(err, removeOperator(dataDir)); err != nil {
		return err
	}
	spare, err := os.OpenFile(sparePath(dataDir), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = spare.Write(data)
	if err := errors.Join(err, spare.Truncate(int64(len(data))), spare.Close()); err != nil {
		return err
	}
	return os.Rename(sparePath(dataDir), operatorPath(dataDir))
}

// removeOperator moves the credential to sparePath. It need not be erased, because its password works only
// until its hub stops.
func removeOperator(dataDir string) error {
	if err := os.Rename(operatorPath(dataDir), sparePath(dataDir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
