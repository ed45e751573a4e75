package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Scheme is a way to sign a request. All are HMAC-SHA256 over the body as sent.
type Scheme string

const (
	Standard Scheme = "standard"
	Agent    Scheme = "agent"
	GitHub   Scheme = "github"
	Stripe   Scheme = "stripe"
)

const (
	standardID        = "Webhook-Id"
	standardTimestamp = "Webhook-Timestamp"
	standardSignature = "Webhook-Signature"
	githubDelivery    = "X-GitHub-Delivery"
	githubEvent       = "X-GitHub-Event"
	agentSignature    = "X-Agent-Webhook-Signature"
	githubSignature   = "X-Hub-Signature-256"
	stripeSignature   = "Stripe-Signature"
)

// Key gives the HMAC key of a secret. Its error does not repeat the secret.
func (s Scheme) Key(secret string) ([]byte, error) {
	trimmed := strings.TrimSpace(secret)
	switch {
	case !slices.Contains([]Scheme{Standard, Agent, GitHub, Stripe}, s):
		return nil, errors.New("the scheme must be one of standard, agent, github, stripe")
	case trimmed == "":
		return nil, errors.New("the secret is empty")
	case s == Agent:
		return []byte(trimmed), nil
	case s == Standard:
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(trimmed, "whsec_"))
		if err != nil || len(key) == 0 {
			return nil, errors.New("a secret of the standard scheme is whsec_ and then base64; make one with: echo whsec_$(openssl rand -base64 32)")
		}
		return key, nil
	case trimmed != secret:
		return nil, fmt.Errorf("the secret starts or ends with a space or line break, which the %s scheme would take as part of it", s)
	}
	return []byte(secret), nil
}

// Signer signs and verifies by one scheme. It needs at least one key.
type Signer struct {
	Scheme Scheme
	Keys   [][]byte
}

func digest(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

// Sign sets the scheme's headers, signing with every key if the scheme has room
// for that and otherwise with the first.
func (s Signer) Sign(header http.Header, id string, at time.Time, body []byte) {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	var parts []string
	switch s.Scheme {
	case Standard:
		for _, key := range s.Keys {
			parts = append(parts, "v1,"+base64.StdEncoding.EncodeToString(digest(key, id+"."+timestamp+".", body)))
		}
		header.Set(standardID, id)
		header.Set(standardTimestamp, timestamp)
		header.Set(standardSignature, strings.Join(parts, " "))
	case Stripe:
		for _, key := range s.Keys {
			parts = append(parts, "v1="+hex.EncodeToString(digest(key, timestamp+".", body)))
		}
		header.Set(stripeSignature, "t="+timestamp+","+strings.Join(parts, ","))
	case GitHub:
		header.Set(githubDelivery, id)
		header.Set(githubSignature, "sha256="+hex.EncodeToString(digest(s.Keys[0], "", body)))
	case Agent:
		header.Set(agentSignature, hex.EncodeToString(digest(s.Keys[0], "", body)))
	}
}

var errNoMatch = errors.New("no signature matches the body and this endpoint's secrets")

// Verify says why a request is not authentic and recent, or gives nil. The error
// is fit to show to the sender.
func (s Signer) Verify(header http.Header, body []byte, now time.Time, tolerance time.Duration) error {
	c, err := s.Scheme.claim(header)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(s.Keys, func(key []byte) bool { return c.signedBy(key, body) }) {
		return errNoMatch
	}
	if c.timestamp == "" {
		return nil
	}
	seconds, err := strconv.ParseInt(c.timestamp, 10, 64)
	if err != nil {
		return errors.New("the timestamp must be whole seconds since 1970")
	}
	if slack := int64(tolerance / time.Second); seconds < now.Unix()-slack || seconds > now.Unix()+slack {
		return fmt.Errorf("the timestamp %d is more than %v from this server's time, %d", seconds, tolerance, now.Unix())
	}
	return nil
}

// A claim is what a request's headers say was signed.
type claim struct {
	// prefix is signed ahead of the body. It includes the timestamp, if the scheme has one.
	prefix, timestamp string
	digests           [][]byte
}

func (c *claim) signedBy(key, body []byte) bool {
	want := digest(key, c.prefix, body)
	return slices.ContainsFunc(c.digests, func(got []byte) bool { return hmac.Equal(got, want) })
}

// offer adds a signature, unless it is malformed or of another version.
func (c *claim) offer(text, version string, decode func(string) ([]byte, error)) {
	if text, ok := strings.CutPrefix(text, version); ok {
		if sum, err := decode(text); err == nil {
			c.digests = append(c.digests, sum)
		}
	}
}

// standardName gives the name that a request has for a header of the standard
// scheme. Senders that use Svix, such as Clerk, put its name in all three.
func standardName(header http.Header, name string) string {
	if header.Get(standardSignature) == "" && header.Get("Svix-Signature") != "" {
		return strings.Replace(name, "Webhook", "Svix", 1)
	}
	return name
}

func (s Scheme) claim(header http.Header) (c claim, err error) {
	required := func(name string) string {
		value := strings.TrimSpace(header.Get(name))
		if value == "" && err == nil {
			err = fmt.Errorf("the %s header is missing; this endpoint takes the %s scheme", name, s)
		}
		return value
	}
	switch s {
	case Standard:
		for entry := range strings.FieldsSeq(required(standardName(header, standardSignature))) {
			c.offer(entry, "v1,", base64.StdEncoding.DecodeString)
		}
		c.timestamp = required(standardName(header, standardTimestamp))
		c.prefix = required(standardName(header, standardID)) + "." + c.timestamp + "."
	case Stripe:
		if pairs := required(stripeSignature); err == nil {
			return stripeClaim(pairs)
		}
	case GitHub:
		c.offer(required(githubSignature), "sha256=", hex.DecodeString)
	case Agent:
		c.offer(required(agentSignature), "", hex.DecodeString)
	}
	return c, err
}

func stripeClaim(pairs string) (c claim, err error) {
	malformed := errors.New("the " + stripeSignature + " header must be t=SECONDS,v1=HEX")
	for pair := range strings.SplitSeq(pairs, ",") {
		if strings.Count(pair, "=") != 1 {
			return c, malformed
		}
		if timestamp, ok := strings.CutPrefix(pair, "t="); ok {
			c.timestamp, c.prefix = timestamp, timestamp+"."
		}
		c.offer(pair, "v1=", hex.DecodeString)
	}
	if c.timestamp == "" {
		return c, malformed
	}
	return c, nil
}
