package e2e

import (
	"testing"

	"github.com/gameserver/gameserver/e2e/internal/bank"
)

func TestDepositSurvivesAKill(t *testing.T) {
	s := startGame(t, `kinds: {town: {plugins: [{name: bank, config: {busy: true}}]}}`)
	ann := s.Join("town", "a", "ann")
	call[bank.Line](t, ann, "bank.deposit", bank.Order{Entry: "first", Coins: 5})
	s.Restart()
	must(t, ann.CallWithKey(t.Context(), "k", "bank.deposit", bank.Order{Entry: "second", Coins: 1}, nil))
	if coins(ann) != 6 || len(ledger(ann)) != 2 {
		t.Errorf("ann has %d coins and the ledger is %v", coins(ann), ledger(ann))
	}
	s.Term()
}
