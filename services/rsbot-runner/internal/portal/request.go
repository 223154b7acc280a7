package portal

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
)

// request is one HTTP request, with what is known of who made it.
type request struct {
	w http.ResponseWriter
	r *http.Request
	// viewer is nil for someone who is not signed in.
	viewer *viewer
	// refused is set while a refused form's page is shown again.
	refused *refusal
	// askedFirst is true if the answer is a question, so that the form has had no effect yet.
	askedFirst bool
}

// handler answers a request, or returns an error without having written anything.
type handler func(*request) error

// refusal is why a form was not accepted.
type refusal struct {
	form string
	problem
	cause error
}

// problem is an error in the form that a visitor sees: an HTTP status and a sentence.
type problem struct {
	Status  int
	Message string
}

var errNoPage = proto.Errorf(proto.NotFound, "There is no page at this address.")

var statusOfCode = map[proto.Code]int{
	proto.InvalidArguments: http.StatusBadRequest,
	proto.Forbidden:        http.StatusForbidden,
	proto.NotFound:         http.StatusNotFound,
	proto.Conflict:         http.StatusConflict,
	proto.TooLarge:         http.StatusRequestEntityTooLarge,
	proto.NotConfigured:    http.StatusServiceUnavailable,
	proto.Unavailable:      http.StatusServiceUnavailable,
	proto.Busy:             http.StatusServiceUnavailable,
	proto.DeadlineExceeded: http.StatusGatewayTimeout,
	proto.OutcomeUnknown:   http.StatusGatewayTimeout,
	proto.Failed:           http.StatusBadGateway,
}

// Error lets a handler return a problem, for a status that no proto code maps to.
func (p problem) Error() string { return p.Message }

// problemOf returns what to tell a visitor about an error. It holds back the text of any error that was not
// written for people.
func problemOf(err error) problem {
	if told, ok := errors.AsType[problem](err); ok {
		return told
	}
	if coded, ok := errors.AsType[*proto.Error](err); ok && statusOfCode[coded.Code] != 0 {
		return problem{statusOfCode[coded.Code], fleet.ForOwner(coded).Error()}
	}
	return problem{http.StatusInternalServerError, "Something went wrong in Waygate. Try again; if it goes on, the operator's log has the cause."}
}

func (v *request) context() context.Context { return v.r.Context() }

func (v *request) query(name string) string { return v.r.URL.Query().Get(name) }

// field returns a posted value as it was typed, less the space around it.
func (v *request) field(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(v.r.PostForm.Get(name), "\r\n", "\n"))
}

func (v *request) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// confirmation is a question that must be answered before a form takes effect.
type confirmation struct{ Consequence, Verb, Action, Back string }

// askFirst shows a page that asks for a form to be confirmed, and sends it again if it is.
func askFirst(v *request, question, consequence, verb string) error {
	v.askedFirst = true
	return render(v, "confirm", question, confirmation{consequence, verb, v.r.URL.Path, pageOfForm(v.r.URL.Path)})
}

// isConfirmed reports whether the form comes from askFirst's page.
func (v *request) isConfirmed() bool { return v.field("confirmed") != "" }

// finish ends a form's request. It redirects if err is nil, and otherwise shows the form's page again.
func (p *Portal) finish(v *request, form string, err error, page handler, redirect string) error {
	if err != nil {
		return p.refuse(v, form, err, page)
	}
	return v.redirect(redirect)
}

// refuse shows a form's page again, with the reason beside the form and the text kept.
func (p *Portal) refuse(v *request, form string, err error, page handler) error {
	v.refused = &refusal{form, p.report(v, err), err}
	return page(v)
}

// report returns what to tell the visitor about an error, and logs one that is not their doing. The log names the
// route and never the URL, which may hold a secret.
func (p *Portal) report(v *request, err error) problem {
	told := problemOf(err)
	_, expected := errors.AsType[problem](err)
	if told.Status >= http.StatusInternalServerError && !expected && v.context().Err() == nil {
		p.logger.Warn("the portal could not answer", "route", v.r.Pattern, "error", err)
	}
	return told
}
