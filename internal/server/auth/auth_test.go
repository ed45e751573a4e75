package auth

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const secret = "a secret that only these tests know"

func TestAnyTextIsAUser(t *testing.T) {
	tokens := New([]byte(secret))
	for _, user := range []string{"a", "__proto__", "<b>/ü:😀\x00\n", strings.Repeat("x", 256)} {
		token, err := tokens.Issue(user, 0)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := tokens.Verify(token); got.User != user || err != nil {
			t.Errorf("Verify = %q, %v, want %q", got, err, user)
		}
	}
	for _, user := range []string{"", "\xff", strings.Repeat("x", 257)} {
		if _, err := tokens.Issue(user, 0); err == nil {
			t.Errorf("issued a token for %q", user)
		}
	}
}

func TestGuestsDifferAndLastThirtyDays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tokens := New([]byte(secret))
		user, token, err := tokens.Guest()
		if other, _, _ := tokens.Guest(); err != nil || other == user || !strings.HasPrefix(user, "guest-") {
			t.Fatalf("guests %q and %q, %v", user, other, err)
		}
		time.Sleep(30*24*time.Hour - time.Second)
		if got, err := tokens.Verify(token); got.User != user {
			t.Errorf("Verify = %q, %v", got, err)
		}
		time.Sleep(time.Second)
		if _, err := tokens.Verify(token); err == nil || !strings.Contains(err.Error(), "expired") {
			t.Errorf("Verify after 30 days: %v", err)
		}
	})
}

func TestTokensMadeElsewhere(t *testing.T) {
	hs256, key := jwt.SigningMethodHS256, []byte(secret)
	in := func(d time.Duration) int64 { return time.Now().Add(d).Unix() }
	for name, c := range map[string]struct {
		method  jwt.SigningMethod
		key     any
		claims  jwt.MapClaims
		refusal string
	}{
		"only a sub":          {hs256, key, jwt.MapClaims{"sub": "u"}, ""},
		"issuer's clock fast": {hs256, key, jwt.MapClaims{"sub": "u", "nbf": in(30 * time.Second), "iat": in(30 * time.Second)}, ""},
		"not yet valid":       {hs256, key, jwt.MapClaims{"sub": "u", "nbf": in(time.Hour)}, "not valid yet"},
		"expired":             {hs256, key, jwt.MapClaims{"sub": "u", "exp": in(-time.Second)}, "expired"},
		"no sub":              {hs256, key, jwt.MapClaims{}, "sub"},
		"numeric sub":         {hs256, key, jwt.MapClaims{"sub": 7}, "the user id must be a string"},
		"Sub beside sub":      {hs256, key, jwt.MapClaims{"sub": "u", "Sub": "x", "suB": "x", "ſub": "x"}, ""},
		"only a Sub":          {hs256, key, jwt.MapClaims{"Sub": "u"}, "bad sub"},
		"an Exp":              {hs256, key, jwt.MapClaims{"sub": "u", "Exp": 1, "NBF": "soon"}, ""},
		"expired in 1970":     {hs256, key, jwt.MapClaims{"sub": "u", "exp": 0}, "expired"},
		"exp as a date":       {hs256, key, jwt.MapClaims{"sub": "u", "exp": "2030-01-01"}, "bad exp"},
		"any parties":         {hs256, key, jwt.MapClaims{"sub": "u", "iss": "a", "aud": "b"}, ""},
		"another secret":      {hs256, []byte("other"), jwt.MapClaims{"sub": "u"}, "signature is invalid"},
		"HS512":               {jwt.SigningMethodHS512, key, jwt.MapClaims{"sub": "u"}, "HS512"},
		"none":                {jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, jwt.MapClaims{"sub": "u"}, "none"},
	} {
		token, err := jwt.NewWithClaims(c.method, c.claims).SignedString(c.key)
		if err != nil {
			t.Fatal(err)
		}
		got, err := New(key).Verify(token)
		if c.refusal == "" && got.User != "u" || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: Verify = %q, %v", name, got, err)
		}
	}
}

func TestNoTokenIsCalledMissing(t *testing.T) {
	if _, err := New([]byte(secret)).Verify(""); err == nil || err.Error() != "token is missing" {
		t.Errorf("got %v", err)
	}
}

func TestAnEmptySecretVerifiesNothing(t *testing.T) {
	token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "u"}).SignedString([]byte{})
	if _, err := New(nil).Verify(token); err == nil {
		t.Error("verified")
	}
	if _, _, err := New(nil).Guest(); err == nil {
		t.Error("issued")
	}
}

func TestACriticalHeaderIsRefused(t *testing.T) {
	unsigned := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "u"})
	unsigned.Header["crit"], unsigned.Header["once"] = []string{"once"}, true
	token, _ := unsigned.SignedString([]byte(secret))
	if _, err := New([]byte(secret)).Verify(token); err == nil || !strings.Contains(err.Error(), "crit") {
		t.Errorf("got %v", err)
	}
}

func TestIssuerAndAudience(t *testing.T) {
	plain := New([]byte(secret))
	strict := plain.Requiring("login", "game")
	signed := func(claims jwt.MapClaims) string {
		token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
		return token
	}
	guestOf := func(tokens *Tokens) string {
		_, token, _ := tokens.Guest()
		return token
	}
	own, _ := strict.Issue("u", 0)
	for name, c := range map[string]struct{ token, refusal string }{
		"both right":           {signed(jwt.MapClaims{"sub": "u", "iss": "login", "aud": "game"}), ""},
		"one of two audiences": {signed(jwt.MapClaims{"sub": "u", "iss": "login", "aud": []string{"forum", "game"}}), ""},
		"the server's own":     {own, ""},
		"a guest":              {guestOf(strict), ""},
		"an earlier guest":     {guestOf(plain), ""},
		"another game's guest": {guestOf(plain.Requiring("login", "chess")), "auth.audience"},
		"another audience":     {signed(jwt.MapClaims{"sub": "u", "iss": "login", "aud": "forum"}), "auth.audience"},
		"no audience":          {signed(jwt.MapClaims{"sub": "u", "iss": "login", "Aud": "game"}), "auth.audience"},
		"named like a guest":   {signed(jwt.MapClaims{"sub": "guest-7"}), "auth.issuer"},
		"another issuer":       {signed(jwt.MapClaims{"sub": "u", "iss": "forum", "aud": "game"}), "auth.issuer"},
		"no issuer":            {signed(jwt.MapClaims{"sub": "u", "aud": "game"}), "auth.issuer"},
	} {
		if _, err := strict.Verify(c.token); (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOldSecretsOnlyVerify(t *testing.T) {
	old, next := New([]byte("old")), New([]byte(secret))
	both := next.Accepting([]string{"older", "old"})
	before, _ := old.Issue("u", 0)
	after, _ := both.Issue("u", 0)
	for name, c := range map[string]struct {
		tokens *Tokens
		token  string
		passes bool
	}{
		"listed": {both, before, true}, "dropped": {next, before, false},
		"signed with the new": {next, after, true}, "not with the old": {old, after, false},
	} {
		if _, err := c.tokens.Verify(c.token); (err == nil) != c.passes {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestARetiredSecretSpeaksOnlyForItsGuests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		retired := New([]byte("retired"))
		tokens := New([]byte(secret)).KeepingGuests("retired", time.Now())
		passes := func(user string) bool {
			token, _ := retired.Issue(user, 0)
			_, err := tokens.Verify(token)
			return err == nil
		}
		earlier, _, _ := retired.Guest()
		later, token, _ := tokens.Guest()
		if _, err := tokens.Verify(token); err != nil || !passes(earlier) || passes(later) || passes("ann") {
			t.Errorf("an earlier guest %t, a later one %t, ann %t; the later one's own token: %v", passes(earlier), passes(later), passes("ann"), err)
		}
		if time.Sleep(guestLifetime); passes(earlier) {
			t.Error("it outlasts the tokens that it signed")
		}
	})
}
