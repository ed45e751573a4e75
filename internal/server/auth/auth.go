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
	// guestLifetime is how long a guest's token lasts.
	guestLifetime = 30 * 24 * time.Hour
	// ownIssuer is the iss of the server's own tokens, where an issuer is required.
	ownIssuer = "gameserver"
	// laterGuest starts the ids of guests who are made while a retired secret is
	// honoured, so that it cannot speak for them. No other guest's id has a 9.
	laterGuest = "guest-9"
)

var guestID = regexp.MustCompile(`^guest-[a-z2-79][a-z2-7]{25}$`)

var errNoSecret = errors.New("the token secret is empty")

// Tokens is safe for concurrent use.
type Tokens struct {
	secret []byte
	old    []jwt.VerificationKey
	// retired verifies only earlier guests' tokens, which have all expired by retiredUntil.
	retired      []byte
	retiredUntil time.Time
	parser       *jwt.Parser
	// issuer and audience are required unless they are empty.
	issuer, audience string
}

// Bearer is what a token says of whoever holds it.
type Bearer struct {
	User string
	// Session is empty unless the token came from a sign-in.
	Session string
	// Issued is zero unless the token has an iat that can be true.
	Issued time.Time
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
	next := *t
	next.issuer, next.audience = issuer, audience
	return &next
}

// Accepting returns Tokens that also verify with older secrets, none of them empty.
func (t *Tokens) Accepting(secrets []string) *Tokens {
	next := *t
	next.old = nil
	for _, secret := range secrets {
		next.old = append(next.old, []byte(secret))
	}
	return &next
}

// KeepingGuests returns Tokens that honour the guests who were made with a secret
// before it was retired. That secret speaks for nobody else, so it may be one
// that is less well kept.
func (t *Tokens) KeepingGuests(secret string, retired time.Time) *Tokens {
	next := *t
	next.retired, next.retiredUntil = []byte(secret), retired.Add(guestLifetime)
	return &next
}

func (t *Tokens) keepsGuests() bool { return len(t.retired) > 0 && time.Now().Before(t.retiredUntil) }

// Issue returns a token for user that lasts for ttl, or for ever if ttl is 0.
func (t *Tokens) Issue(user string, ttl time.Duration) (string, error) {
	return t.IssueInSession(user, "", ttl)
}

// IssueInSession is [Tokens.Issue] for a token that names its session.
func (t *Tokens) IssueInSession(user, session string, ttl time.Duration) (string, error) {
	if len(t.secret) == 0 {
		return "", errNoSecret
	}
	if err := step.CheckUser(user); err != nil {
		return "", err
	}
	now := time.Now()
	c := &claims{jwt.RegisteredClaims{Subject: user, IssuedAt: jwt.NewNumericDate(now)}, session}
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

// Verify honours exp and nbf where the token has them.
func (t *Tokens) Verify(token string) (Bearer, error) {
	if len(t.secret) == 0 {
		return Bearer{}, errNoSecret
	}
	if token == "" {
		return Bearer{}, errors.New("token is missing")
	}
	var c claims
	parsed, err := t.parser.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) { return t.keysFor(c.Subject), nil })
	if err != nil {
		return Bearer{}, err // the library's errors begin "token is ..." and name the cause
	}
	if _, critical := parsed.Header["crit"]; critical { // RFC 7515, section 4.1.11
		return Bearer{}, errors.New("token has a crit header, and this server supports no extension")
	}
	if err := step.CheckUser(c.Subject); err != nil {
		return Bearer{}, fmt.Errorf("token has a bad sub: %w", err)
	}
	if err := t.checkParties(c); err != nil {
		return Bearer{}, err
	}
	return Bearer{c.Subject, c.Session, c.issued()}, nil
}

func (t *Tokens) keysFor(user string) jwt.VerificationKeySet {
	keys := append([]jwt.VerificationKey{t.secret}, t.old...)
	if t.keepsGuests() && IsGuest(user) && !strings.HasPrefix(user, laterGuest) {
		keys = append(keys, t.retired)
	}
	return jwt.VerificationKeySet{Keys: keys}
}

func (t *Tokens) checkParties(c claims) error {
	// A guest cannot log in again, so their token outlasts the setting of either requirement.
	guest := IsGuest(c.Subject) && (c.Issuer == "" || c.Issuer == ownIssuer)
	if t.issuer != "" && c.Issuer != t.issuer && c.Issuer != ownIssuer && !guest {
		return fmt.Errorf("token has the iss %.100q, which is not the server's auth.issuer", c.Issuer)
	}
	if t.audience != "" && !slices.Contains(c.Audience, t.audience) && (!guest || len(c.Audience) > 0) {
		return errors.New("token is not for this game: its aud lacks the server's auth.audience")
	}
	return nil
}

// Guest makes up an unguessable user and a token for it that lasts for [guestLifetime].
func (t *Tokens) Guest() (user, token string, err error) {
	user = "guest-" + strings.ToLower(rand.Text())
	if t.keepsGuests() {
		user = laterGuest + user[len(laterGuest):]
	}
	if token, err = t.Issue(user, guestLifetime); err != nil {
		return "", "", err
	}
	return user, token, nil
}

// IsGuest reports whether an id is one that [Tokens.Guest] makes.
func IsGuest(user string) bool { return guestID.MatchString(user) }
