package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/waygate/waygate/internal/secret"
)

// ErrNoSession means that a browser is not signed in, or that its session has expired or was ended.
var ErrNoSession = errors.New("no such session")

// Cookie is a site-wide cookie that scripts cannot read, and that other sites' forms do not send.
type Cookie struct {
	Name string
	// Secure keeps the cookie off plain HTTP. Set it when browsers reach the site over HTTPS.
	Secure bool
}

// Get returns the cookie's value in a request, or "" if it has none.
func (c Cookie) Get(r *http.Request) string {
	cookie, err := r.Cookie(c.Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// Set tells the browser to keep a value for its lifetime.
func (c Cookie) Set(w http.ResponseWriter, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: c.Name, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: c.Secure, SameSite: http.SameSiteLaxMode,
	})
}

// Clear tells the browser to delete the cookie.
func (c Cookie) Clear(w http.ResponseWriter) { c.Set(w, "", -time.Second) }

// SessionStore keeps a site's sessions, each of which holds a T. It must cap how many it keeps.
//
// An id is the hexadecimal SHA-256 of the cookie's value, so reading the store signs nobody in.
type SessionStore[T any] interface {
	// SaveSession stores a new session.
	SaveSession(ctx context.Context, id string, data T, expires time.Time) error
	// FindSession returns ErrNoSession for an id that is unknown or has expired.
	FindSession(ctx context.Context, id string) (T, error)
	// DeleteSession ends a session. Anyone can send any id, so an unknown one must be no error and must
	// write nothing to the store.
	DeleteSession(ctx context.Context, id string) error
}

// Sessions signs browsers in and out. A session is written once, at sign-in, so only
// someone who can sign in can add to the store.
//
// Sessions has no state of its own. A site whose cookie depends on the request makes one for each request.
type Sessions[T any] struct {
	Store  SessionStore[T]
	Cookie Cookie
}

// Start signs the browser in, for the lifetime given. It first ends any session that the
// browser had, so a cookie that was copied or planted earlier is of no use afterwards.
func (s Sessions[T]) Start(w http.ResponseWriter, r *http.Request, data T, lifetime time.Duration) error {
	if err := s.delete(r); err != nil {
		return err
	}
	token := rand.Text()
	if err := s.Store.SaveSession(r.Context(), secret.Digest(token), data, time.Now().Add(lifetime)); err != nil {
		return err
	}
	s.Cookie.Set(w, token, lifetime)
	return nil
}

// Load returns the data of the browser's session, or ErrNoSession. Any other error is the store's.
func (s Sessions[T]) Load(r *http.Request) (data T, err error) {
	token := s.Cookie.Get(r)
	if token == "" {
		return data, ErrNoSession
	}
	return s.Store.FindSession(r.Context(), secret.Digest(token))
}

// End signs the browser out. It clears the cookie even if the store then fails.
func (s Sessions[T]) End(w http.ResponseWriter, r *http.Request) error {
	s.Cookie.Clear(w)
	return s.delete(r)
}

func (s Sessions[T]) delete(r *http.Request) error {
	token := s.Cookie.Get(r)
	if token == "" {
		return nil
	}
	return s.Store.DeleteSession(r.Context(), secret.Digest(token))
}
