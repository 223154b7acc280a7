package client

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestACallToAFrozenFrontEnds(t *testing.T) {
	thaw := make(chan struct{})
	frozen := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-thaw }))
	defer frozen.Close()
	defer close(thaw)
	front := New(func(context.Context, bool) (string, string, error) { return frozen.URL, "", nil }, "")
	front.timeout = 2 * time.Second
	if _, err := front.Call(t.Context(), "mc_run_command", nil, nil); !errors.Is(err, ErrBroken) {
		t.Errorf("got %v", err)
	}
}
