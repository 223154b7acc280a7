package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/waygate/waygate/internal/sim/ntfy"
)

// runNtfy takes notifications on loopback, and prints all of them after each request.
func runNtfy(ctx context.Context) error {
	var server ntfy.Server
	return serve(ctx, &http.Server{Addr: "127.0.0.1:8099", Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.ServeHTTP(w, r)
		fmt.Println(server.Messages())
	})})
}
