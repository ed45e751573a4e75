package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/gameserver/gameserver/internal/backoff"
)

// defaultRetry spans a little over three days.
func defaultRetry() []time.Duration {
	return []time.Duration{
		time.Second, 5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute,
		2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
	}
}

const (
	maxRetryAfter = 24 * time.Hour
	// maxReplyBytes is how much of a reply is read so that its connection can be used again.
	maxReplyBytes = 64 << 10
)

// NewClient returns a client that follows no redirect.
func NewClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: maxInFlight, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxReplyBytes,
			DialContext: (&net.Dialer{Timeout: 30 * time.Second}).DialContext, TLSHandshakeTimeout: 30 * time.Second,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Post sends a body, signed as of now, with any extra headers. Its error has no
// part of the URL, where many services put a credential.
func (s Signer) Post(ctx context.Context, client *http.Client, url, id string, extra http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("the URL must be a valid http:// or https:// one")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "gameserver")
	maps.Copy(request.Header, extra)
	s.Sign(request.Header, id, time.Now(), body)
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.New(explain(err))
	}
	return response, nil
}

func explain(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host name was not resolved"
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return "no answer in time"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the TLS certificate is untrusted, expired or for another host"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return http.ErrSchemeMismatch.Error()
	}
	return "the connection ended without an HTTP answer"
}

// An attempt is how one post went.
type attempt struct {
	// status is 0 if there was no answer, and failure empty for a success.
	status     int
	failure    string
	retryAfter time.Duration
}

func (o *Outbound) post(ctx context.Context, client *http.Client, m message) attempt {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	response, err := o.Signer.Post(ctx, client, o.URL, m.ID, nil, m.Body)
	if err != nil {
		return attempt{failure: err.Error()}
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes) // the status is the whole answer

	a := attempt{status: response.StatusCode}
	if a.status/100 == 2 {
		return a
	}
	a.failure, a.retryAfter = fmt.Sprintf("the endpoint answered %d", a.status), retryAfter(response.Header.Get("Retry-After"))
	if a.status/100 == 3 {
		a.failure += ", and redirects are not followed"
	}
	return a
}

// retryAfter reads seconds or an HTTP date. Anything else is no delay.
func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(maxRetryAfter/time.Second))) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(at), 0), maxRetryAfter)
	}
	return 0
}

// judge gives the result of a message's nth attempt and, for a retry, when it is due.
func (o *Outbound) judge(a attempt, n int) (Result, time.Time) {
	switch {
	case a.failure == "":
		return Delivered, time.Time{}
	case a.status == http.StatusGone || n > len(o.Retry):
		return Failed, time.Time{}
	}
	return Retrying, time.Now().Add(backoff.Jitter(max(o.Retry[n-1], a.retryAfter)))
}

// lifetime is a day more than the longest that the schedule can take.
func (o *Outbound) lifetime() time.Duration {
	return 24*time.Hour + backoff.Schedule(o.Retry).Longest()
}
