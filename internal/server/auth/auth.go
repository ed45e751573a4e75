// Package auth issues and verifies player tokens: HS256 JWTs whose subject is
// the user id.
package auth

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/gameserver/gameserver/internal/step"
)

const (
	guestTTL = 30 * 24 * time.Hour
	// ownIssuer is the iss of the server's own tokens, where an issuer is required.
	ownIssuer = "gameserver"
)

var guestID = regexp.MustCompile(`^guest-[a-z2-7]{26}$`)

var errNoSecret = errors.New("the token secret is empty")

// Tokens is safe for concurrent use.
type Tokens struct {
	secret []byte
	parser *jwt.Parser
	// issuer and audience are required unless they are empty.
	issuer, audience string
}

// New returns Tokens that sign with secret. With an empty one, every call fails.
func New(secret []byte) *Tokens {
	return &Tokens{
		secret: bytes.Clone(secret),
		parser: jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()})),
	}
}

// Requiring returns Tokens that refuse another issuer's tokens, and those for
// another audience. Either may be empty, to allow any. Their own tokens pass.
func (t *Tokens) Requiring(issuer, audience string) *Tokens {
	return &Tokens{secret: t.secret, parser: t.parser, issuer: issuer, audience: audience}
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
	if t.issuer != "" {
		c.Issuer = ownIssuer
	}
	if t.audience != "" {
		c.Audience = jwt.ClaimStrings{t.audience}
	}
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
	parsed, err := t.parser.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) { return t.secret, nil })
	if err != nil {
		return "", err // the library's errors begin "token is ..." and name the cause
	}
	if _, critical := parsed.Header["crit"]; critical { // RFC 7515, section 4.1.11
		return "", errors.New("token has a crit header, and this server supports no extension")
	}
	if err := step.CheckUser(c.Subject); err != nil {
		return "", fmt.Errorf("token has a bad sub: %w", err)
	}
	if err := t.checkParties(c); err != nil {
		return "", err
	}
	return c.Subject, nil
}

func (t *Tokens) checkParties(c claims) error {
	// A guest cannot log in again, so their token outlasts the setting of either requirement.
	guest := guestID.MatchString(c.Subject) && (c.Issuer == "" || c.Issuer == ownIssuer)
	if t.issuer != "" && c.Issuer != t.issuer && c.Issuer != ownIssuer && !guest {
		return fmt.Errorf("token has the iss %.100q, which is not the server's auth.issuer", c.Issuer)
	}
	if t.audience != "" && !slices.Contains(c.Audience, t.audience) && (!guest || len(c.Audience) > 0) {
		return errors.New("token is not for this game: its aud lacks the server's auth.audience")
	}
	return nil
}

// Guest makes up an unguessable user and a token for it that lasts 30 days.
func (t *Tokens) Guest() (user, token string, err error) {
	user = "guest-" + strings.ToLower(rand.Text())
	if token, err = t.Issue(user, guestTTL); err != nil {
		return "", "", err
	}
	return user, token, nil
}
