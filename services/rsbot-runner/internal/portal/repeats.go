package portal

import (
	"bytes"
	"errors"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/secret"
)

const (
	// repeatWindow is how long a form's answer is kept for a second tap or a reload.
	repeatWindow = 10 * time.Minute
	maxRepeats   = 2000
)

// repeats makes forms idempotent: a form that is sent again gets the answer that it got the first
// time, without acting again. On a slow connection a double tap sends a form twice, and the browser
// shows only the second answer. Answers can hold a secret, so they stay in memory. The zero value
// is ready, and safe for concurrent use.
//
// Only a session's latest form on each page is kept. So someone who suspends an owner, restores
// them, goes back and suspends them again is obeyed all three times.
type repeats struct {
	mu      sync.Mutex
	answers map[formPlace]*savedAnswer
}

// formPlace is one page in one session.
type formPlace struct {
	// sender is the digest of the session's CSRF token, or of the link in an invitation's form.
	sender, page string
}

// savedAnswer is an http.ResponseWriter that keeps what it is given.
type savedAnswer struct {
	// form is the digest of the form's address and fields.
	form string
	// done is closed once the answer is complete.
	done    chan struct{}
	expires time.Time
	header  http.Header
	status  int
	body    bytes.Buffer
	err     error
}

func (a *savedAnswer) Header() http.Header         { return a.header }
func (a *savedAnswer) WriteHeader(status int)      { a.status = status }
func (a *savedAnswer) Write(p []byte) (int, error) { return a.body.Write(p) }

// once runs a form's handler, unless the same form has just succeeded. A form is the same if it has the same
// address and fields, among them the random id of the page that it was on. A form without that id always runs.
func (r *repeats) once(v *request, handle handler) error {
	if v.field("page") == "" {
		return handle(v)
	}
	place := formPlace{secret.Digest(v.field("csrf") + v.field("link")), pageOfForm(v.r.URL.Path)}
	answer, isFirst := r.find(place, secret.Digest(v.r.URL.Path+"?"+v.r.PostForm.Encode()))
	if isFirst {
		r.record(place, answer, v, handle)
	}
	<-answer.done
	maps.Copy(v.w.Header(), answer.header.Clone())
	if answer.err != nil {
		return answer.err
	}
	v.w.WriteHeader(answer.status)
	_, _ = v.w.Write(answer.body.Bytes()) // This fails only if the visitor has gone.
	return nil
}

// find returns the answer to a form. If there is none, it adds an empty one in place of any other form's.
func (r *repeats) find(place formPlace, form string) (answer *savedAnswer, isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(r.answers, func(_ formPlace, a *savedAnswer) bool { return now.After(a.expires) })
	if answer = r.answers[place]; answer != nil && answer.form == form {
		return answer, false
	}
	delete(r.answers, place)
	answer = &savedAnswer{form: form, done: make(chan struct{}), expires: now.Add(repeatWindow), header: http.Header{}, status: http.StatusOK}
	if r.answers == nil {
		r.answers = map[formPlace]*savedAnswer{}
	}
	if len(r.answers) < maxRepeats {
		r.answers[place] = answer
	}
	return answer, true
}

// record runs the handler into answer. It forgets a refusal, so that the form can be tried again.
func (r *repeats) record(place formPlace, answer *savedAnswer, v *request, handle handler) {
	visitor := v.w
	defer func() {
		v.w = visitor
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.answers[place] == answer && (answer.err != nil || answer.status >= http.StatusBadRequest) {
			delete(r.answers, place)
		}
		close(answer.done)
	}()
	v.w, answer.err = answer, errors.New("the form's handler panicked")
	answer.err = handle(v)
}
