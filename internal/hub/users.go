package hub

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/secret"
)

const (
	usersVersion = 1
	maxJoined    = 1000

	usersFileName = "hub/users.json"
)

// usersFile is the stored form of the joined users.
type usersFile struct {
	V     int          `json:"v"`
	Users []joinedUser `json:"users"`
}

type joinedUser struct {
	admin.User
	PasswordSHA256 string `json:"password_sha256"`
}

func (u joinedUser) identity() bus.Identity {
	return bus.Identity{Service: u.Service, Instance: u.Instance, Owner: u.Owner}
}

// users decides who may connect. The server asks it at every login, so users
// come and go without a restart.
type users struct {
	path string

	mu       sync.Mutex
	joined   []joinedUser
	accounts map[string]account // It holds the joined users and those of this process, by name.
}

type account struct {
	id             bus.Identity
	row            row
	passwordSHA256 string
}

func usersPath(dataDir string) string { return filepath.Join(dataDir, usersFileName) }

func loadUsers(path string) (*users, error) {
	var file usersFile
	if err := loadFile(path, usersVersion, &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	u := &users{path: path, joined: file.Users, accounts: map[string]account{}}
	for _, user := range file.Users {
		r, err := lookUp(user.identity())
		if err != nil {
			return nil, damagedFile(fmt.Errorf("cannot use %s: user %s: %w", path, user.Name, err))
		}
		u.accounts[user.Name] = account{user.identity(), r, user.PasswordSHA256}
	}
	return u, nil
}

// Check implements server.Authentication.
func (u *users) Check(client server.ClientAuthentication) bool {
	if client.GetTLSConnectionState() == nil && !onThisMachine(client.RemoteAddress()) {
		return false
	}
	login := client.GetOpts()
	u.mu.Lock()
	defer u.mu.Unlock()
	account, ok := u.accounts[login.Username]
	rightPassword := subtle.ConstantTimeCompare([]byte(secret.Digest(login.Password)), []byte(account.passwordSHA256)) == 1
	if !ok || !rightPassword || client.Kind() != server.CLIENT {
		return false
	}
	user := &server.User{Username: login.Username}
	if account.row.grant != nil { // Only the hub's own connection has no restrictions.
		user.Permissions = account.row.permissions(login.Username, account.id)
	}
	client.RegisterUser(user)
	return true
}

func onThisMachine(peer net.Addr) bool {
	if tcp, ok := peer.(*net.TCPAddr); ok {
		return tcp.IP.IsLoopback()
	}
	return peer != nil && peer.Network() == "pipe"
}

// add creates a user. With keep it is saved to the users file, and otherwise it lasts as long as this process.
func (u *users) add(id bus.Identity, r row, keep bool) (name, password string, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for taken := true; taken; _, taken = u.accounts[name] {
		var suffix [3]byte
		rand.Read(suffix[:])
		name = id.User(hex.EncodeToString(suffix[:]))
	}
	password = rand.Text()
	if keep {
		if len(u.joined) >= maxJoined {
			return "", "", fmt.Errorf("the hub has %d users, which is its limit: revoke some with `waygate join --revoke`", maxJoined)
		}
		user := admin.User{Name: name, Service: id.Service, Instance: id.Instance, Owner: id.Owner, Created: time.Now().UTC().Truncate(time.Second)}
		if err := u.save(append(slices.Clone(u.joined), joinedUser{user, secret.Digest(password)})); err != nil {
			return "", "", err
		}
	}
	u.accounts[name] = account{id, r, secret.Digest(password)}
	return name, password, nil
}

func (u *users) revoke(name string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	rest := slices.DeleteFunc(slices.Clone(u.joined), func(user joinedUser) bool { return user.Name == name })
	if len(rest) == len(u.joined) {
		return fmt.Errorf("no hub user is called %q; `waygate join --list` shows them", name)
	}
	if err := u.save(rest); err != nil {
		return err
	}
	delete(u.accounts, name)
	return nil
}

func (u *users) list() []joinedUser {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.joined)
}

func (u *users) save(joined []joinedUser) error {
	if err := datadir.SaveWithChecksum(u.path, usersFile{V: usersVersion, Users: joined}); err != nil {
		return err
	}
	u.joined = joined
	return nil
}
