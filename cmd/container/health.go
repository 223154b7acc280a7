//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const requestTimeout = 8 * time.Second

// checkHealth requests a health route, and returns an error unless it answers 200. The error includes the
// response's body, so that `docker inspect` shows the reason.
func checkHealth(ctx context.Context, url string) error {
	status, body, err := get(ctx, url, "")
	if err == nil && status != http.StatusOK {
		return fmt.Errorf("status %d: %s", status, body)
	}
	return err
}

// get returns a route's status, and the start of its body.
func get(ctx context.Context, url, token string) (status int, body string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// The transport ignores HTTP_PROXY, because Docker passes its own proxy settings to every container.
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := direct.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	start, err := io.ReadAll(io.LimitReader(response.Body, 512))
	return response.StatusCode, strings.TrimSpace(string(start)), err
}
