package accounts

import (
	"errors"
	"testing"

	"github.com/gameserver/gameserver/internal/server/auth"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
)

func (n *node) bearerOf(token string) auth.Bearer {
	n.t.Helper()
	b, err := n.Verify(token)
	testkit.OK(n.t, err)
	return b
}

func TestAGuestsTokenGivesWayToTheirAccount(t *testing.T) {
	for name, end := range map[string]func(n *node, grant Grant) error{
		"a logout": func(n *node, grant Grant) error { return n.Logout(n.t.Context(), grant.RefreshToken) },
		"an unlinking": func(n *node, grant Grant) error {
			return n.Unlink(n.t.Context(), n.bearerOf(grant.Token), "device", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withNode(t, func(t *testing.T, n *node) {
				guest, token, err := n.options.Tokens.Guest()
				testkit.OK(t, errors.Join(err, n.link(guest, steam("7")), n.link(guest, steam("7"))))
				n.signIn(device(tablet))
				wantCode(t, "a second link", n.link(guest, device(phone)), step.CodeForbidden)
				wantCode(t, "a move", n.Link(t.Context(), bearer(guest), device(tablet), true, allow), step.CodeForbidden)
				grant, other := n.signIn(steam("7")), n.signIn(steam("7"))
				testkit.OK(t, n.Link(t.Context(), n.bearerOf(grant.Token), device(phone), false, allow))
				wantCode(t, "an unlinking", n.Unlink(t.Context(), bearer(guest), "steam", ""), step.CodeForbidden)
				playing := n.connect(token)
				if testkit.OK(t, end(n, grant)); !playing.Load() {
					t.Error("the guest token's connection goes on")
				}
				n = n.after(2 * revocationLifetime)
				n.wantToken("the guest's token", token, step.CodeUnauthorized)
				n.wantToken("another session", n.refresh(other).Token, "")
			})
		})
	}
}

func TestALogoutSparesAStudiosTokens(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		token, err := n.options.Tokens.Issue("ann", 0)
		testkit.OK(t, errors.Join(err, n.link("ann", steam("7"))))
		testkit.OK(t, n.Logout(t.Context(), n.signIn(steam("7")).RefreshToken))
		n.wantToken("the token", token, "")
	})
}

func TestAnIdentitysSessionsEndWithIt(t *testing.T) {
	for name, evict := range map[string]func(n *node, owner auth.Bearer, id string) error{
		"unlinked": func(n *node, owner auth.Bearer, id string) error { return n.Unlink(n.t.Context(), owner, "device", id) },
		"moved": func(n *node, _ auth.Bearer, _ string) error {
			return n.Link(n.t.Context(), bearer("bob"), device(phone), true, allow)
		},
		"detached":   func(n *node, _ auth.Bearer, id string) error { return n.Detach(n.t.Context(), "ann", id) },
		"reassigned": func(n *node, _ auth.Bearer, id string) error { return n.Reassign(n.t.Context(), "bob", "ann", id) },
	} {
		t.Run(name, func(t *testing.T) {
			withNode(t, func(t *testing.T, n *node) {
				testkit.OK(t, errors.Join(n.link("ann", device(phone)), n.link("ann", device(tablet))))
				thief, owner, unaware := n.signIn(device(phone)), n.signIn(device(tablet)), newNode(t, n.store.Store)
				playing := n.connect(thief.Token)
				if testkit.OK(t, evict(n, n.bearerOf(owner.Token), n.account("ann").Identities[0].ID)); !playing.Load() {
					t.Error("the thief's connection goes on")
				}
				n.wantEnded("of the thief", thief)
				err := unaware.Link(t.Context(), unaware.bearerOf(thief.Token), device(phone), true, allow)
				wantCode(t, "linking again through a node that has not heard", err, step.CodeUnauthorized)
				n.refresh(owner)
			})
		})
	}
}

func TestTheCallersSessionLastsUntilAnotherUnlinks(t *testing.T) {
	withNode(t, func(t *testing.T, n *node) {
		testkit.OK(t, errors.Join(n.link("ann", device(phone)), n.link("ann", steam("7")), n.link("ann", steam("8"))))
		caller := n.signIn(device(phone))
		testkit.OK(t, n.Unlink(t.Context(), n.bearerOf(caller.Token), "device", ""))
		caller = n.refresh(caller)
		testkit.OK(t, n.Detach(t.Context(), "ann", n.account("ann").Identities[0].ID))
		n.wantEnded("with no identity", caller)
	})
}
