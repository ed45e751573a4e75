package docs_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports/client"
)

const paymentsPage = "docs/payments.md"

func TestPaymentsRecipe(t *testing.T) {
	const secret = "whsec_recipe"
	t.Setenv("SHOP_SECRET", secret)
	program, config := programs.Build(t, "examples/payments"), blocks(t, "yaml")[paymentsPage][0]
	s := servertest.Start(t, servertest.Options{Program: program, Config: config})

	post := func(body string, status int) {
		t.Helper()
		now, mac := time.Now().Unix(), hmac.New(sha256.New, []byte(secret))
		fmt.Fprintf(mac, "%d.%s", now, body)
		got := s.Request("POST", "/v1/webhooks/stripe", body, "Stripe-Signature", fmt.Sprintf("t=%d,v1=%x", now, mac.Sum(nil)))
		if got.Status != status {
			t.Fatalf("%s got %d %s, want %d", body, got.Status, got.Body, status)
		}
	}
	events := 0
	event := func(kind, object string) string {
		events++
		return fmt.Sprintf(`{"id":"evt_%d","object":"event","livemode":false,"type":%q,"data":{"object":{%s}}}`, events, kind, object)
	}
	session := func(kind string, n int, user, pack, status string) string {
		return event("checkout.session."+kind, fmt.Sprintf(`"id":"cs_%d","object":"checkout.session","payment_intent":"pi_%[1]d","customer":null,`+
			`"client_reference_id":%q,"metadata":{"pack":%q},"payment_status":%q,"amount_total":999,"currency":"usd"`, n, user, pack, status))
	}
	refund := func(id string, n, amount int) string {
		return event("refund.created", fmt.Sprintf(`"id":%q,"object":"refund","payment_intent":"pi_%d","amount":%d,"metadata":{},"status":"succeeded"`, id, n, amount))
	}

	for range 2 {
		post(blocks(t, "json")[paymentsPage][0], 200) // 100 gems
		post(session("completed", 1, "ann", "chest", "paid"), 200)
		post(refund("re_1", 1, 333), 200) // leaves 800
		s.Restart()
	}
	early := refund("re_2", 2, 999)
	post(session("completed", 2, "ann", "pouch", "unpaid"), 200)
	post(early, 503)
	post(session("async_payment_succeeded", 2, "ann", "pouch", "paid"), 200)
	post(early, 200)
	post(event("customer.created", `"id":"cus_1","object":"customer"`), 200)
	post(session("completed", 3, "ann", "pouch", "unpaid"), 200)
	post(session("completed", 4, "ann", "barrel", "paid"), 422)
	post(session("completed", 5, strings.Repeat("u", 300), "pouch", "paid"), 422)
	post(refund("re_3", 1, 1), 200) // leaves 798, a sum that no earlier letter gives

	wallets := client.NewTable[struct{ Gems int }](s.Join("arena", "main", "ann"), "wallet.wallets")
	testkit.Eventually(t, "ann has 898 gems", func() bool {
		wallet, _ := wallets.Get("ann")
		return wallet.Gems == 898
	})

	s.SetConfig(strings.Replace(config, "profile: player, ", "", 1))
	if got := servertest.Run(t, program, "check", "--config", s.ConfigFile); got.Code == 0 || !strings.Contains(got.Stderr, "wallet.adjust, which would never arrive") {
		t.Errorf("with the shop in a group of its own, check gave %+v", got)
	}
}
