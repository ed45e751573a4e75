package accounts

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

// studioToken is for the user ann-1. A nil iat is left out.
func studioToken(t *testing.T, iat any) string {
	t.Helper()
	claims := jwt.MapClaims{"sub": "ann-1", "sid": 7}
	if iat != nil {
		claims["iat"] = iat
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte("a secret"))
	testkit.OK(t, err)
	return token
}

func (n *node) providersOf(user string) (providers []string) {
	for _, identity := range n.account(user).Identities {
		providers = append(providers, identity.Provider)
	}
	return providers
}

func TestLinkingAddsAndUnlinkingLeavesOne(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		for _, proof := range []Proof{device(phone), steam("7"), device(tablet), steam("7")} {
			if testkit.OK(t, n.link("ann-1", proof)); n.signIn(proof).User != "ann-1" {
				t.Errorf("%v signs in as another user", proof)
			}
		}
		unlink := func(provider, id string) error { return n.Unlink(t.Context(), bearer("ann-1"), provider, id) }
		testkit.OK(t, unlink("device", n.account("ann-1").Identities[2].ID))
		if got := n.providersOf("ann-1"); !slices.Equal(got, []string{"device", "steam"}) || n.signIn(device(tablet)).User == "ann-1" {
			t.Errorf("without the tablet, ann-1 has %q", got)
		}
		testkit.OK(t, unlink("steam", ""))
		wantCode(t, "unlinking it again", unlink("steam", ""), step.CodeNotFound)
		wantCode(t, "unlinking the last", unlink("device", ""), step.CodeLastIdentity)
		if n.signIn(device(phone)).User != "ann-1" {
			t.Error("the phone was lost")
		}
	})
}

func TestOneOfTwoWhoLinkAtOnceWins(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		n.store.beforeCommit.Store(new(func() { time.Sleep(time.Millisecond) }))
		users, errs := []string{"ann-1", "bob"}, make([]error, 2)
		var both sync.WaitGroup
		for i, user := range users {
			both.Go(func() { errs[i] = n.link(user, steam("7")) })
		}
		both.Wait()
		winner := slices.Index(users, n.signIn(steam("7")).User)
		taken, _ := errors.AsType[*TakenError](errs[1-winner])
		if errs[winner] != nil || taken == nil || taken.By != users[winner] || n.providersOf(users[1-winner]) != nil {
			t.Errorf("%s won, and they got %v", users[winner], errs)
		}
	})
}

func TestAnIdentityMovesUnlessItsUserIsBanned(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		other := n.signIn(steam("7")).User
		n.banned.Store(other, true)
		wantCode(t, "moving it", n.Link(t.Context(), bearer("ann-1"), steam("7"), true, allow), step.CodeIdentityTaken)
		n.banned.Clear()
		testkit.OK(t, n.Link(t.Context(), bearer("ann-1"), steam("7"), true, allow))
		testkit.OK(t, n.Erase(t.Context(), other))
		if n.signIn(steam("7")).User != "ann-1" {
			t.Error("the identity is not ann-1's")
		}
	})
}

func TestIdentitiesAreBounded(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		for i := range maxIdentities {
			testkit.OK(t, n.link("ann-1", steam(fmt.Sprint(i))))
		}
		wantCode(t, "one more", n.link("ann-1", device(phone)), step.CodeForbidden)
	})
}

func TestSupportFindsUsers(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		for _, user := range []string{"bob", "ann-1/2", "ann-1", "ann-12"} {
			testkit.OK(t, n.link(user, steam("of "+user)))
		}
		first, _ := n.Users(t.Context(), "ann-1", "", 2)
		rest, _ := n.Users(t.Context(), "ann-1", first[1], 2)
		known, _ := n.Find(t.Context(), "steam", "of bob")
		unknown, _ := n.Find(t.Context(), "steam", "of eve")
		if got := fmt.Sprint(first, rest, " ", known, unknown); got != "[ann-1 ann-1/2] [ann-12] bob" {
			t.Errorf("got %s", got)
		}
		time.Sleep(time.Hour)
		testkit.OK(t, n.link("ann-1", device(phone)))
		n.signIn(device(phone))
		n.signIn(steam("of ann-1/2"))
		account := n.account("ann-1")
		shown, _ := json.Marshal(account)
		id, _ := n.identify("device", phone)
		if len(account.Sessions) != 1 || account.LastSignIn.Sub(account.Created) != time.Hour || account.Identities[0].Subject != "of ann-1" ||
			strings.Contains(string(shown), id.Key[:8]) || strings.Contains(string(shown), phone) {
			t.Errorf("got %s", shown)
		}
	})
}

func TestSigningOutEverywhere(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		testkit.OK(t, n.link("ann-1", device(phone)))
		grant, dated := n.signIn(device(phone)), studioToken(t, time.Now().Unix())
		playing := n.connect(dated)
		if testkit.OK(t, n.SignOut(t.Context(), "ann-1")); !playing.Load() {
			t.Error("the connection goes on")
		}
		n.wantEnded("from before", grant)
		n.wantToken("an earlier studio token", dated, step.CodeUnauthorized)
		n.wantToken("a later studio token", studioToken(t, time.Now().Unix()), "")
		n.wantToken("a studio token that would be refused for ever", studioToken(t, nil), "")
		n.wantToken("a new sign-in", n.signIn(device(phone)).Token, "")

		guest, token, err := n.options.Tokens.Guest()
		testkit.OK(t, err)
		wantCode(t, "signing out a guest with no identity", n.SignOut(t.Context(), guest), step.CodeLastIdentity)
		n.wantToken("their token", token, "")
	})
}

func TestErasure(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		testkit.OK(t, errors.Join(n.link("ann-1", device(phone)), n.link("ann-1", steam("subject-7"))))
		grant, bystander, other := n.refresh(n.signIn(device(phone))), n.signIn(device(tablet)), newNode(t, n.store.Store)
		earlier := []string{grant.Token, studioToken(t, time.Now().Unix()), studioToken(t, nil), studioToken(t, "today"), studioToken(t, time.Now().UnixMilli())}
		playing := other.connect(earlier[4])
		testkit.OK(t, errors.Join(n.Erase(t.Context(), "ann-1"), n.Erase(t.Context(), "ann-1")))
		later := studioToken(t, time.Now().Unix())
		if file := n.export(); strings.Contains(file, "ann-1") || strings.Contains(file, "subject-7") || strings.Count(file, userHash("ann-1")) != 3 {
			t.Errorf("only two revocations and a cutoff should be left in\n%s", file)
		}
		time.Sleep(feedInterval)
		if !playing.Load() {
			t.Error("the connection goes on")
		}
		time.Sleep(2 * revocationLifetime)
		for _, n := range []*node{n, other, newNode(t, n.store.Store)} {
			for _, token := range earlier {
				n.wantToken("an earlier token", token, step.CodeUnauthorized)
			}
			n.wantToken("a later token", later, "")
		}
		n.wantEnded("from before", grant)
		if n.refresh(bystander); n.signIn(device(phone)).User == "ann-1" {
			t.Error("the phone is still ann-1's")
		}
	})
}

func TestWhatIsUnderWayCannotUndoAnErasure(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		testkit.OK(t, n.link("ann-1", device(phone)))
		checked, other := bearer("ann-1"), newNode(t, n.store.Store)
		n.store.beforeCommit.Store(new(func() { testkit.OK(t, other.Erase(t.Context(), "ann-1")) }))
		if n.signIn(device(phone)).User == "ann-1" {
			t.Error("the erased user signed in")
		}
		wantCode(t, "a link", n.Link(t.Context(), checked, steam("7"), false, allow), step.CodeUnauthorized)
		if file := n.export(); strings.Contains(file, "ann-1") || strings.Count(file, userHash("ann-1")) != 2 {
			t.Errorf("only a revocation and a cutoff should be left in\n%s", file)
		}
	})
}

func TestANodeThatWasLongOutOfTouchLearnsOfAnErasure(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		other, token := newNode(t, n.store.Store), studioToken(t, nil)
		other.store.down.Store(true)
		testkit.OK(t, n.Erase(t.Context(), "ann-1"))
		time.Sleep(2 * revocationLifetime)
		other.store.down.Store(false)
		time.Sleep(feedInterval)
		other.wantToken("an earlier token", token, step.CodeUnauthorized)
	})
}
