package webhook

import (
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gameserver/gameserver/internal/testkit"
)

const (
	secret      = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	otherSecret = "whsec_c2Vjb25kLXNlY3JldC1mb3ItdGVzdHMtb25seQ=="
)

func signer(scheme Scheme, secrets ...string) Signer {
	s := Signer{Scheme: scheme}
	for _, secret := range secrets {
		s.Keys = append(s.Keys, testkit.Must(scheme.Key(secret)))
	}
	return s
}

func headers(pairs ...string) http.Header {
	header := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		header.Set(pairs[i], pairs[i+1])
	}
	return header
}

// The standard and github vectors are the ones that their makers publish.
var vectors = []struct {
	scheme           Scheme
	secret, body, id string
	at               int64
	name, signature  string
	// accepted and refused are other values of the header; @ stands for the signature.
	accepted, refused []string
}{
	{
		Standard, secret, `{"test": 2432232314}`, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330,
		"webhook-signature", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
		[]string{"v1,AAAA junk v2,AAAA @"},
		[]string{"v1,", "v1a,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=", "g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=", "v1,g0hM9SsE"},
	},
	{
		Agent, " test-secret\n", `{"type":"ping","text":"hello"}`, "", 0,
		"x-agent-webhook-signature", "98deca309c44484ebf1ff1131aa920313d6e4822659b3248cec8bf9dcf49404d",
		[]string{" @ ", "98DECA309C44484EBF1FF1131AA920313D6E4822659B3248CEC8BF9DCF49404D"},
		[]string{"sha256=@", "@zz", "@00", "98deca30"},
	},
	{
		GitHub, "It's a Secret to Everybody", "Hello, World!", "", 0,
		"x-hub-signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17",
		nil,
		[]string{"757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17", "sha256="},
	},
	{
		Stripe, "whsec_test_secret", `{"id":"evt_test_webhook","object":"event"}`, "", 1700000000,
		"stripe-signature", "t=1700000000,v1=d95c6b7477fbd7e9f90b1b0ef5f9c7ac25abca5382460e0d988c2b2a5b71b990",
		[]string{"v1=zz,v0=00,v1=00,@,x=y"},
		[]string{"@,junk", "@,a=b=c", "@,t=1700000001", "t=1700000000", "v1=d95c6b7477fbd7e9f90b1b0ef5f9c7ac25abca5382460e0d988c2b2a5b71b990",
			"t=1700000000,v0=d95c6b7477fbd7e9f90b1b0ef5f9c7ac25abca5382460e0d988c2b2a5b71b990"},
	},
}

func TestVectors(t *testing.T) {
	const tolerance = 5 * time.Minute
	for _, v := range vectors {
		t.Run(string(v.scheme), func(t *testing.T) {
			at, header, body := time.Unix(v.at, 0), http.Header{}, []byte(v.body)
			signer(v.scheme, v.secret).Sign(header, v.id, at, body)
			if got := header.Get(v.name); got != v.signature {
				t.Fatalf("signed as %s, want %s", got, v.signature)
			}
			rotating := signer(v.scheme, otherSecret, v.secret)
			expect := func(what string, want bool, s Signer, body []byte, now time.Time) {
				t.Helper()
				if err := s.Verify(header, body, now, tolerance); (err == nil) != want {
					t.Errorf("%s: %v", what, err)
				}
			}
			expect("the second secret", true, rotating, body, at)
			expect("a wrong secret", false, signer(v.scheme, otherSecret), body, at)
			expect("a longer body", false, rotating, []byte(v.body+"\n"), at)
			for _, limit := range []time.Duration{tolerance, -tolerance} {
				expect("at the limit", true, rotating, body, at.Add(limit))
				expect("past the limit", v.at == 0, rotating, body, at.Add(limit+limit/300))
			}
			for want, values := range map[bool][]string{true: v.accepted, false: append(v.refused, "")} {
				for _, value := range values {
					header.Set(v.name, strings.ReplaceAll(value, "@", v.signature))
					expect(value, want, rotating, body, at)
				}
			}
		})
	}
}

func TestAgreesWithTheOfficialLibrary(t *testing.T) {
	ours, body, header := signer(Standard, secret, otherSecret), []byte(`{"a": "é<"}`), http.Header{}
	for _, secret := range []string{secret, otherSecret} {
		official, now := testkit.Must(standardwebhooks.NewWebhook(secret)), time.Now()
		ours.Sign(header, "msg_1", now, body)
		if err := official.Verify(body, header); err != nil {
			t.Errorf("the library refused ours: %v", err)
		}
		header.Set("webhook-signature", testkit.Must(official.Sign("msg_1", now, body)))
		if err := ours.Verify(header, body, now, time.Minute); err != nil {
			t.Errorf("refused the library's: %v", err)
		}
		header.Set("webhook-id", "msg_2")
		if ours.Verify(header, body, now, time.Minute) == nil {
			t.Error("took a signature under another id")
		}
	}
}

func TestUnusableSecretsAreRefusedAndNotRepeated(t *testing.T) {
	for scheme, secrets := range map[Scheme][]string{
		Standard: {"whsec_hush!", "hush-hush", "whsec_", " "}, Agent: {"\n"}, GitHub: {"hush\n"}, Stripe: {" hush"}, "other": {"hush"},
	} {
		for _, secret := range secrets {
			if _, err := scheme.Key(secret); err == nil || strings.Contains(err.Error(), "hush") {
				t.Errorf("%s, %q: %v", scheme, secret, err)
			}
		}
	}
}

func FuzzNoHeaderPassesWithoutTheSecret(f *testing.F) {
	for _, v := range vectors {
		f.Add(v.signature, "1614265330", v.body)
	}
	f.Fuzz(func(t *testing.T, signature, timestamp, body string) {
		for _, v := range vectors {
			header := headers(v.name, signature, standardID, v.id, standardTimestamp, timestamp)
			if signer(v.scheme, otherSecret).Verify(header, []byte(body), time.Unix(v.at, 0), time.Hour) == nil {
				t.Errorf("%s took it", v.scheme)
			}
		}
	})
}
