package web

import (
	"encoding/json"
	"net/http"
)

// SetHeaders sets the security headers that suit every answer. They keep it out of caches,
// and keep browsers from guessing its type. A handler may replace Cache-Control afterwards.
func SetHeaders(header http.Header) {
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
}

// SetPageHeaders sets the further security headers of a page, and of the files that it loads.
//
// The page's Content-Security-Policy forbids everything except requests and forms to its own
// origin, and what sources allows, as in "script-src 'self'; img-src data:".
func SetPageHeaders(header http.Header, sources string) {
	header.Set("Content-Security-Policy", "default-src 'none'; "+sources+"; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	// The policy is not no-referrer, because browsers would then post forms with "Origin: null", which
	// Forms.Parse refuses.
	header.Set("Referrer-Policy", "strict-origin")
}

// WriteJSON answers with a status and a value as JSON.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // This fails only if the client has gone.
}
