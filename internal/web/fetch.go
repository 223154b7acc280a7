package web

import (
	"context"
	"io"
	"maps"
	"net/http"
)

// Response is an HTTP response with the start of its body.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Fetch makes a request that has no body, and reads up to maxBytes of the response. It follows no
// redirect, and keeps no connection open. header may be nil.
func Fetch(ctx context.Context, transport http.RoundTripper, method, url string, header http.Header, maxBytes int64) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return Response{}, err
	}
	maps.Copy(request.Header, header)
	request.Close = true
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBytes))
	return Response{response.StatusCode, response.Header, body}, err
}
