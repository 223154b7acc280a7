package minecraft

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// accounts holds what the server knows of its players' accounts.
type accounts struct {
	mu sync.Mutex
	// uuids holds the UUIDs from SetUUID, by name.
	uuids map[string]string
	// cache is the content of usercache.json, newest first.
	cache []cachedUser
}

type cachedUser struct {
	Name      string `json:"name"`
	UUID      string `json:"uuid"`
	ExpiresOn string `json:"expiresOn"`
}

// OnlineUUID returns a version 4 UUID, as Mojang gives them. It is always the same for a name.
func OnlineUUID(name string) string { return hashedUUID(name, 4) }

// OfflineUUID returns the version 3 UUID that the game gives a name in offline mode.
func OfflineUUID(name string) string { return hashedUUID("OfflinePlayer:"+name, 3) }

func hashedUUID(text string, version byte) string {
	sum := md5.Sum([]byte(text))
	sum[6] = sum[6]&0x0f | version<<4
	sum[8] = sum[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:])
}

// UUID returns the UUID of the player of that name, who need not be online. It
// may be called from a Handler.
func (s *Server) UUID(name string) string {
	s.accounts.mu.Lock()
	defer s.accounts.mu.Unlock()
	if uuid, set := s.accounts.uuids[name]; set {
		return uuid
	}
	if s.config.Offline {
		return OfflineUUID(name)
	}
	return OnlineUUID(name)
}

// SetUUID gives a name another UUID, as a proxy or Floodgate does. With the UUID
// of a player who has joined before, it renames that player's account.
func (s *Server) SetUUID(name, uuid string) {
	s.accounts.mu.Lock()
	defer s.accounts.mu.Unlock()
	s.accounts.uuids[name] = uuid
}

// cacheUser records a login in usercache.json, and returns the name that the
// account had at its last login if that was another. Like the game, it ignores a
// failure to write.
func (s *Server) cacheUser(name string) (formerName string) {
	user := cachedUser{name, s.UUID(name), time.Now().AddDate(0, 1, 0).Format("2006-01-02 15:04:05 -0700")}
	a := &s.accounts
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cache = slices.DeleteFunc(a.cache, func(old cachedUser) bool {
		sameName := strings.EqualFold(old.Name, name)
		if old.UUID == user.UUID && !sameName {
			formerName = old.Name
		}
		return sameName || old.UUID == user.UUID
	})
	a.cache = slices.Insert(a.cache, 0, user)
	_ = s.writeJSON("usercache.json", a.cache)
	return formerName
}
