package webhook

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gameserver/gameserver/internal/step"
)

const (
	bodyTimeout  = 30 * time.Second
	codeTooLarge = "too_large"
)

// A rejection is the answer to a request that is not known to come from the endpoint's sender.
type rejection struct {
	status int
	reason *step.Error
}

// authenticBody reads a request's body, decompressed, and checks its signature.
func (endpoint *Inbound) authenticBody(w http.ResponseWriter, r *http.Request) ([]byte, *rejection) {
	limit := int64(endpoint.MaxBody)
	unreadable := func(err error, otherwise rejection) *rejection {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return &rejection{http.StatusRequestEntityTooLarge, step.Errorf(codeTooLarge, "a body is at most %d bytes, compressed or not", limit)}
		}
		return &otherwise
	}
	verify := func(body []byte) error { return endpoint.Signer.Verify(r.Header, body, time.Now(), endpoint.Tolerance) }

	body, err := readBody(w, r, limit)
	if err != nil {
		return nil, unreadable(err, rejection{http.StatusServiceUnavailable, step.Errorf(step.CodeUnavailable, "the body did not arrive whole within %v", bodyTimeout)})
	}
	unverified := verify(body)
	if contentEncoding(r.Header) == "gzip" {
		if body, err = gunzip(body, limit); err != nil {
			return nil, unreadable(err, rejection{http.StatusBadRequest, step.Errorf(step.CodeBadInput, "the Content-Encoding is gzip, but the body is not: %v", err)})
		}
		// No scheme says whether a sender signs before or after it compresses.
		if errors.Is(unverified, errNoMatch) {
			unverified = verify(body)
		}
	}
	if unverified != nil {
		return nil, &rejection{http.StatusUnauthorized, step.Errorf(step.CodeUnauthorized, "%v", blameEncoding(r.Header, unverified))}
	}
	return body, nil
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	// A writer with no deadlines belongs to a program that listens by itself.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
	return io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
}

func gunzip(body []byte, limit int64) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(http.MaxBytesReader(nil, reader, limit))
}

func contentEncoding(header http.Header) string {
	return strings.TrimPrefix(strings.ToLower(header.Get("Content-Encoding")), "x-")
}

// blameEncoding adds to an error a Content-Encoding that was not undone.
func blameEncoding(header http.Header, err error) error {
	switch encoding := contentEncoding(header); encoding {
	case "", "identity", "gzip":
		return err
	default:
		return fmt.Errorf("%w; the Content-Encoding is %.32q, and this server decodes only gzip", err, encoding)
	}
}

// jsonOf gives a body as JSON in UTF-8. A form has it in the field "payload", as GitHub's does.
func jsonOf(header http.Header, body []byte) (json.RawMessage, error) {
	body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), body) // it replaces what it cannot decode
	// curl calls any body a form unless it is told otherwise.
	if mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type")); mediaType == "application/x-www-form-urlencoded" && !json.Valid(body) {
		form, _ := url.ParseQuery(string(body)) // it leaves out a malformed field
		if !form.Has("payload") {
			return nil, errors.New("the body is not JSON, nor a form with JSON in the field payload")
		}
		body = []byte(form.Get("payload"))
	}
	if !utf8.Valid(body) {
		return nil, errors.New("the body is not UTF-8")
	}
	if err := json.Unmarshal(body, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("the body is not JSON: %w", err)
	}
	return body, nil
}
