package portal

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"net/http"
	"sync"
	"time"
)

const (
	// repeatWindow is how long a form's answer is kept for a second tap or a reload.
	repeatWindow = 10 * time.Minute
	maxRepeats   = 2000
)

// repeats gives a form that is sent again the answer that it got the first time, without acting again. On a slow
// connection a double tap sends a form twice, and the browser shows only the second answer. Answers can hold a
// secret, so they stay in memory. The zero value is ready, and safe for concurrent use.
type repeats struct {
	mu      sync.Mutex
	answers map[[sha256.Size]byte]*savedAnswer
}

// savedAnswer is an http.ResponseWriter that keeps what it is given.
type savedAnswer struct {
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

// once runs a form's handler, unless the same form has succeeded lately. A form is the same if it has the same
// address and fields, among them the random id of the page that it was on. A form without that id always runs.
func (r *repeats) once(v *request, handle handler) error {
	if v.field("page") == "" {
		return handle(v)
	}
	key := sha256.Sum256([]byte(v.r.URL.Path + "?" + v.r.PostForm.Encode()))
	answer, isFirst := r.find(key)
	if isFirst {
		r.record(key, answer, v, handle)
	}
	<-answer.done
	if answer.err != nil {
		return answer.err
	}
	maps.Copy(v.w.Header(), answer.header.Clone())
	v.w.WriteHeader(answer.status)
	_, _ = v.w.Write(answer.body.Bytes()) // This fails only if the visitor has gone.
	return nil
}

// find returns the answer under a key, which it adds if there is none.
func (r *repeats) find(key [sha256.Size]byte) (answer *savedAnswer, isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(r.answers, func(_ [sha256.Size]byte, a *savedAnswer) bool { return now.After(a.expires) })
	if answer = r.answers[key]; answer != nil {
		return answer, false
	}
	answer = &savedAnswer{done: make(chan struct{}), expires: now.Add(repeatWindow), header: http.Header{}, status: http.StatusOK}
	if r.answers == nil {
		r.answers = map[[sha256.Size]byte]*savedAnswer{}
	}
	if len(r.answers) < maxRepeats {
		r.answers[key] = answer
	}
	return answer, true
}

// record runs the handler into answer. It forgets a refusal, so that the form can be tried again.
func (r *repeats) record(key [sha256.Size]byte, answer *savedAnswer, v *request, handle handler) {
	defer close(answer.done)
	visitor := v.w
	v.w = answer
	answer.err = handle(v)
	v.w = visitor
	if answer.err != nil || answer.status >= http.StatusBadRequest {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.answers, key)
	}
}
