//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/waygate/waygate/internal/web"
)

const requestTimeout = 8 * time.Second

// checkHealth requests a health route, and returns an error unless it answers 200. The error includes the
// response's body, so that `docker inspect` shows the reason.
func checkHealth(ctx context.Context, url string) error {
	response, err := get(ctx, url, nil)
	if err == nil && response.Status != http.StatusOK {
		return fmt.Errorf("status %d: %s", response.Status, bytes.TrimSpace(response.Body))
	}
	return err
}

// get returns a route's status, and the start of its body.
func get(ctx context.Context, url string, header http.Header) (web.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// The transport ignores HTTP_PROXY, because Docker passes its own proxy settings to every container.
	response, err := web.Fetch(ctx, &http.Transport{}, http.MethodGet, url, header, 512)
	if err != nil {
		err = fmt.Errorf("get %s: %w", url, err)
	}
	return response, err
}
