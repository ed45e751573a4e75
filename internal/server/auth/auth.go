// Package auth issues and verifies player tokens: HS256 JWTs whose subject is
// the user id.
package auth

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/gameserver/gameserver/internal/step"
)

const (
	guestTTL = 30 * 24 * time.Hour
	// clockSkew lets a token work at once when its issuer's clock is ahead.
	clockSkew = time.Minute
)

var errNoSecret = errors.New("the token secret is empty")

// Tokens is safe for concurrent use.
type Tokens struct {
	secret []byte
	parser *jwt.Parser
}

// New returns Tokens that sign with secret. With an empty one, every call fails.
func New(secret []byte) *Tokens {
	return &Tokens{
		secret: bytes.Clone(secret),
		parser: jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()})),
	}
}

// Issue returns a token for user that lasts for ttl, or for ever if ttl is 0.
func (t *Tokens) Issue(user string, ttl time.Duration) (string, error) {
	if len(t.secret) == 0 {
		return "", errNoSecret
	}
	if err := step.CheckUser(user); err != nil {
		return "", err
	}
	now := time.Now()
	c := jwt.RegisteredClaims{Subject: user, IssuedAt: jwt.NewNumericDate(now)}
	if ttl != 0 {
		c.ExpiresAt = jwt.NewNumericDate(now.Add(ttl))
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString(t.secret)
	if err != nil {
		return "", fmt.Errorf("sign token: %w", err)
	}
	return token, nil
}

// Verify returns the user that token names. It honours exp and nbf where the
// token has them.
func (t *Tokens) Verify(token string) (user string, err error) {
	if len(t.secret) == 0 {
		return "", errNoSecret
	}
	if token == "" {
		return "", errors.New("token is missing")
	}
	var c claims
	_, err = t.parser.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) { return t.secret, nil })
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasSuffix(mismatch.Field, "sub") {
		return "", errors.New("token has a bad sub: the user id must be a string")
	} else if err != nil {
		return "", err // the library's errors begin "token is ..." and name the cause
	}
	if err := step.CheckUser(c.Subject); err != nil {
		return "", fmt.Errorf("token has a bad sub: %w", err)
	}
	return c.Subject, nil
}

// claims allows clockSkew on nbf alone; the parser's leeway would stretch exp too.
type claims struct{ jwt.RegisteredClaims }

func (c claims) GetNotBefore() (*jwt.NumericDate, error) {
	if c.NotBefore == nil {
		return nil, nil
	}
	return jwt.NewNumericDate(c.NotBefore.Add(-clockSkew)), nil
}

// Guest makes up an unguessable user and a token for it that lasts 30 days.
func (t *Tokens) Guest() (user, token string, err error) {
	user = "guest-" + strings.ToLower(rand.Text())
	if token, err = t.Issue(user, guestTTL); err != nil {
		return "", "", err
	}
	return user, token, nil
}
