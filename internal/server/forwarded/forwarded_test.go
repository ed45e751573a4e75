package forwarded

import (
	"net/http"
	"net/netip"
	"testing"
)

var proxies = Proxies{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fe80::/10")}

func client(peer string, headers ...string) string {
	return proxies.Client(&http.Request{RemoteAddr: peer, Header: http.Header{"X-Forwarded-For": headers}})
}

func TestClient(t *testing.T) {
	for name, c := range map[string]struct{ got, want string }{
		"one proxy":            {client("10.0.0.1:5", "192.0.2.7"), "192.0.2.7:5"},
		"two proxies":          {client("10.0.0.1:5", "192.0.2.7, 10.0.0.2"), "192.0.2.7:5"},
		"a line for each":      {client("10.0.0.1:5", "192.0.2.7", "10.0.0.2"), "192.0.2.7:5"},
		"the client's own say": {client("10.0.0.1:5", "192.0.2.1, 10.0.0.9,192.0.2.7"), "192.0.2.7:5"},
		"no proxy":             {client("192.0.2.7:5", "192.0.2.1"), "192.0.2.7:5"},
		"no header":            {client("10.0.0.1:5"), "10.0.0.1:5"},
		"a client within":      {client("10.0.0.1:5", "10.0.0.3, 10.0.0.2"), "10.0.0.3:5"},
		"no address":           {client("10.0.0.1:5", "192.0.2.1, unknown, 10.0.0.2"), "10.0.0.2:5"},
		"a port":               {client("10.0.0.1:5", "192.0.2.7:4711"), "192.0.2.7:5"},
		"IPv6":                 {client("[fe80::1%eth0]:5", "2001:db8::7"), "[2001:db8::7]:5"},
		"brackets":             {client("10.0.0.1:5", "[2001:db8::7]"), "[2001:db8::7]:5"},
		"IPv4 in IPv6":         {client("[::ffff:10.0.0.1]:5", "::ffff:192.0.2.7"), "192.0.2.7:5"},
		"a Unix socket":        {client("@", "192.0.2.7"), "@"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %s, want %s", name, c.got, c.want)
		}
	}
}

func FuzzAClientCannotChooseItsAddress(f *testing.F) {
	f.Add("10.0.0.2, [::1]:80,,")
	f.Fuzz(func(t *testing.T, said string) {
		if got := client("10.0.0.1:5", said+", 192.0.2.7"); got != "192.0.2.7:5" {
			t.Errorf("got %s", got)
		}
		if _, err := netip.ParseAddrPort(client("10.0.0.1:5", said)); err != nil {
			t.Error(err)
		}
	})
}
