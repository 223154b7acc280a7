package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAWrongStatusIsNamedEvenIfTheBodyBreaksOff(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
	}))
	defer proxy.Close()
	if _, err := fetchExpecting(t.Context(), http.MethodPost, proxy.URL, http.StatusUnauthorized); err == nil || !strings.Contains(err.Error(), "status 200") {
		t.Errorf("got %v", err)
	}
}
