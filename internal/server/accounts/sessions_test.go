package accounts

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/storage/archive"
	"github.com/gameserver/gameserver/internal/storage/memstore"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/store"
)

// withNode runs a test on a fake clock.
func withNode(t *testing.T, test func(t *testing.T, n *node)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newNode(t, memstore.New())) })
}

// after restarts a node once time has passed, which spares it the chores in between.
func (n *node) after(d time.Duration) *node {
	n.t.Helper()
	n.Close()
	time.Sleep(d)
	return newNode(n.t, n.store.Store)
}

func TestADeviceIsOneUserAndComesBackInOneWrite(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		first := n.signIn(device(phone))
		firstWrites := n.store.writes.Swap(0)
		again, err := n.SignIn(t.Context(), device(phone), func() error { return errors.New("it counted as a sign-up") })
		if err != nil || again.User != first.User || again.RefreshToken == first.RefreshToken || again.ExpiresIn != 900 {
			t.Errorf("first %+v, again %+v, %v", first, again, err)
		}
		if writes := n.store.writes.Load(); firstWrites != 2 || writes != 1 {
			t.Errorf("a sign-up took %d writes and a return %d", firstWrites, writes)
		}
		if n.signIn(device(tablet)).User == first.User {
			t.Error("two devices are one user")
		}
	})
}

func TestTheStoreHoldsNoSecret(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		first := n.signIn(device(phone))
		second := n.refresh(first)
		file := n.export()
		for _, secret := range []string{phone, first.RefreshToken[:20], second.RefreshToken[28:48], second.Token} {
			if strings.Contains(file, secret) || !strings.Contains(file, first.User) {
				t.Errorf("%q in\n%s", secret, file)
			}
		}
	})
}

func TestAnExportCarriesAccounts(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		kept, ended := n.signIn(device(phone)), n.signIn(device(phone))
		testkit.OK(t, n.Logout(t.Context(), ended.RefreshToken))
		other := memstore.New()
		_, err := archive.New(other).Import(t.Context(), strings.NewReader(n.export()), archive.ImportOptions{})
		testkit.OK(t, err)
		n = newNode(t, other)
		n.wantEnded("that was logged out", ended)
		if n.refresh(kept).User != kept.User || n.signIn(device(phone)).User != kept.User {
			t.Error("the user changed")
		}
	})
}

func TestReuseEndsTheSession(t *testing.T) {
	// Each gives the token that is used again, and the newest.
	for name, play := range map[string]func(n *node, first Grant) (reused, newest Grant){
		"after its successor": func(n *node, first Grant) (Grant, Grant) { return first, n.refresh(n.refresh(first)) },
		"a third time":        func(n *node, first Grant) (Grant, Grant) { n.refresh(first); return first, n.refresh(first) },
		"the reply that was thought lost": func(n *node, first Grant) (Grant, Grant) {
			lost := n.refresh(first)
			time.Sleep(sameAnswerTime + time.Second)
			return lost, n.refresh(first)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withNode(t, func(t *testing.T, n *node) {
				first, bystander := n.signIn(device(phone)), n.signIn(device(phone))
				playing, standing := n.connect(first.Token), n.connect(bystander.Token)
				reused, newest := play(n, first)
				n.wantToken("the newest token", newest.Token, "")
				n.wantEnded("that was reused", reused)
				n.wantEnded("that was the newest", newest)
				if n.refresh(bystander); !playing.Load() || standing.Load() {
					t.Errorf("ended: the session's connection %t, another's %t", playing.Load(), standing.Load())
				}
			})
		})
	}
}

func TestEveryRefreshMayLoseOneReply(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		grant := n.signIn(device(phone))
		for _, wait := range []time.Duration{0, time.Minute, 0, 30 * 24 * time.Hour} {
			n.refresh(grant)
			n = n.after(wait)
			next := n.refresh(grant)
			if next.RefreshToken == grant.RefreshToken {
				t.Fatal("the token did not rotate")
			}
			grant = next
			n.wantToken("the new token", grant.Token, "")
		}
	})
}

func TestTabsThatRefreshAtOnceGetOneToken(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		first, other := n.signIn(device(phone)), newNode(t, n.store.Store)
		n.store.beforeCommit.Store(new(func() { time.Sleep(time.Millisecond) }))
		other.store.beforeCommit.Store(new(func() { time.Sleep(time.Millisecond) }))
		var tabs sync.WaitGroup
		got := make([]Grant, 6)
		for i := range got {
			tabs.Go(func() { got[i], _ = []*node{n, other}[i%2].Refresh(t.Context(), first.RefreshToken, "") })
		}
		tabs.Wait()
		for _, grant := range got {
			if grant.RefreshToken != got[0].RefreshToken {
				t.Fatalf("got %+v", got)
			}
		}
		n.refresh(got[0])
	})
}

func TestAMangledTokenEndsNothing(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		grant := n.signIn(device(phone))
		text := grant.RefreshToken
		for i := range text {
			for _, mangled := range []string{text[i+1:] + "A", text[:i] + "." + text[i+1:], text[:i] + string(text[i]^1) + text[i+1:]} {
				_, err := n.Refresh(t.Context(), mangled, "")
				wantCode(t, mangled, err, step.CodeUnauthorized)
			}
		}
		n.refresh(grant)
	})
}

func FuzzRefreshToken(f *testing.F) {
	f.Add(newRefreshToken("ann").encode())
	f.Fuzz(func(t *testing.T, text string) {
		if token, err := parseRefreshToken(text); err == nil && token.encode() != text {
			t.Errorf("%q parsed as %q", text, token.encode())
		}
		if token := newRefreshToken(text); text != "" {
			if got, err := parseRefreshToken(token.encode()); got != token {
				t.Errorf("the token of %q came back as %v, %v", text, got, err)
			}
		}
	})
}

func TestLogoutReachesANodeThatMissedItAndOutlastsARestart(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		grant, other := n.signIn(device(phone)), newNode(t, n.store.Store)
		playing := other.connect(grant.Token)
		testkit.OK(t, n.Logout(t.Context(), grant.RefreshToken))
		testkit.OK(t, n.Logout(t.Context(), grant.RefreshToken))
		n.wantEnded("after a logout", grant)
		time.Sleep(feedInterval + time.Millisecond)
		if other.wantEnded("on another node", grant); !playing.Load() {
			t.Error("the connection goes on")
		}
		n.after(10*time.Minute).wantEnded("after a restart", grant)
	})
}

func TestAConnectionOutlastsItsTokenButNotItsSession(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		grant := n.signIn(device(phone))
		playing := n.connect(grant.Token)
		time.Sleep(15 * time.Minute)
		if n.wantToken("an expired token", grant.Token, step.CodeUnauthorized); playing.Load() {
			t.Error("the connection ended with its token")
		}
		if testkit.OK(t, n.Logout(t.Context(), n.refresh(grant).RefreshToken)); !playing.Load() {
			t.Error("the connection outlasted its session")
		}
	})
}

func TestTokensPassWhileTheStoreIsDown(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		valid, ended := n.signIn(device(phone)), n.signIn(device(phone))
		testkit.OK(t, n.Logout(t.Context(), ended.RefreshToken))
		n.store.down.Store(true)
		time.Sleep(5 * time.Minute)
		n.wantToken("a valid token", valid.Token, "")
		n.wantToken("a revoked token", ended.Token, step.CodeUnauthorized)
		if _, err := n.Refresh(t.Context(), valid.RefreshToken, ""); !errors.Is(err, store.ErrClosed) {
			t.Errorf("a refresh gave %v, which a client would take for the session's end", err)
		}
		n.store.down.Store(false)
		n.refresh(valid)
	})
}

func TestABannedUserWaitsOutTheBan(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		grant := n.signIn(device(phone))
		n.banned.Store(grant.User, true)
		_, err := n.SignIn(t.Context(), device(phone), allow)
		wantCode(t, "a sign-in", err, step.CodeBanned)
		for range 3 {
			_, err = n.Refresh(t.Context(), grant.RefreshToken, "")
			wantCode(t, "a refresh", err, step.CodeBanned)
		}
		n.banned.Clear()
		n.refresh(grant)
	})
}

func TestTheLeastRecentSessionGivesWay(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		var grants []Grant
		for range maxSessions {
			time.Sleep(time.Second)
			grants = append(grants, n.signIn(device(phone)))
		}
		used := n.refresh(grants[0])
		n.signIn(device(phone))
		n.wantEnded("of the least recent session", grants[1])
		n.refresh(grants[2])
		if got := len(n.account(n.refresh(used).User).Sessions); got != maxSessions {
			t.Errorf("%d sessions", got)
		}
	})
}

func TestWhatHasExpiredIsSwept(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		idle, active := n.signIn(device(phone)), n.signIn(device(tablet))
		testkit.OK(t, n.Logout(t.Context(), n.signIn(device(phone)).RefreshToken))
		n = n.after(sessionLifetime - time.Second)
		active = n.refresh(active)
		time.Sleep(time.Second)
		n.wantEnded("of an idle session", idle)
		time.Sleep(sessionSweepInterval + 2*firstSweep)
		sessions, _ := n.stored.sessions.List(t.Context(), archive.Page{})
		revocations, _ := n.stored.revocations.List(t.Context(), archive.Page{})
		n.Close()
		if len(sessions) != 1 || len(revocations)+len(n.revoked.ended) != 0 {
			t.Errorf("left: %d sessions, %d stored revocations, %d in memory", len(sessions), len(revocations), len(n.revoked.ended))
		}
		n.refresh(active)
	})
}

func (n *node) attempt(old Grant, id string) Grant {
	n.t.Helper()
	grant, err := n.Refresh(n.t.Context(), old.RefreshToken, id)
	testkit.OK(n.t, err)
	return grant
}

func TestOneAttemptMayLoseAnyNumberOfReplies(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		grant := n.signIn(steam("7"))
		first := n.attempt(grant, "one tab")
		for _, id := range []string{"another tab", "one tab", "another tab", "one tab"} {
			if n.attempt(grant, id).RefreshToken != first.RefreshToken {
				t.Fatalf("%s got another token", id)
			}
			n = n.after(time.Minute)
		}
		n.refresh(first)
		_, err := n.Refresh(t.Context(), grant.RefreshToken, "one tab")
		wantCode(t, "the attempt, once its token's successor is used,", err, step.CodeUnauthorized)
	})
}

func TestAThiefCannotKeepInStepByAnAttempt(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		stolen := n.signIn(steam("7"))
		n.attempt(stolen, "thief")
		time.Sleep(time.Minute)
		owners := n.attempt(stolen, "owner")
		n.attempt(stolen, "owner")
		_, err := n.Refresh(t.Context(), stolen.RefreshToken, "thief")
		wantCode(t, "the thief's repeat", err, step.CodeUnauthorized)
		n.wantEnded("of the owner", owners)
	})
}

func TestOneUsersSignInsAreLimited(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		testkit.OK(t, errors.Join(n.link("ann", device(phone)), n.link("ann", steam("7")), n.link("bob", device(tablet))))
		for range signInBurst {
			n.signIn(device(phone))
		}
		n.store.writes.Store(0)
		_, err := n.SignIn(t.Context(), steam("7"), allow)
		if wantCode(t, "one more", err, step.CodeRateLimited); n.store.writes.Load() != 0 {
			t.Error("the refusal wrote to the store")
		}
		n.signIn(device(tablet))
		time.Sleep(time.Second)
		n.signIn(device(phone))
	})
}
