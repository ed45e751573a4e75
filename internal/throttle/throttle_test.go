package throttle

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func from(address string) *http.Request { return &http.Request{RemoteAddr: address} }

func TestBurstThenRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, r := New(2, 3), from("192.0.2.1:1")
		allowed := func() (n int) {
			for !l.Exhausted(r) && l.Allow(r) {
				n++
			}
			return n
		}
		if n := allowed(); n != 3 || l.Allow(r) {
			t.Errorf("the burst was %d", n)
		}
		time.Sleep(time.Second)
		if n := allowed(); n != 2 {
			t.Errorf("a second gave %d", n)
		}
	})
}

func TestWhichAddressesShareAnAllowance(t *testing.T) {
	for _, c := range []struct {
		first, second string
		shared        bool
	}{
		{"192.0.2.1:1", "192.0.2.1:2", true},
		{"192.0.2.1:1", "[::ffff:192.0.2.1]:1", true},
		{"192.0.2.1:1", "192.0.2.2:1", false},
		{"[2001:db8::1]:1", "[2001:db8::2]:1", true},
		{"[2001:db8::1]:1", "[2001:db8:0:1::1]:1", false},
		{"@", "", true},
	} {
		l := New(0, 1)
		if !l.Allow(from(c.first)) || l.Allow(from(c.second)) == c.shared {
			t.Errorf("%s and %s: want shared to be %t", c.first, c.second, c.shared)
		}
	}
}

func TestMemoryIsBoundedAndFreed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(1, 1)
		nth := func(n int) *http.Request { return from(fmt.Sprintf("[2001:db8:%x:%x::]:1", n>>16, n&0xffff)) }
		for n := range maxAddresses + 10 {
			l.Allow(nth(n))
		}
		if len(l.buckets) > maxAddresses+1 || l.Allow(nth(0)) || l.Allow(nth(maxAddresses+10)) {
			t.Errorf("with %d buckets, an address got a second allowance", len(l.buckets))
		}
		time.Sleep(time.Second)
		for n := range maxAddresses/2 + 1 {
			l.Exhausted(nth(maxAddresses + n))
		}
		if len(l.buckets) > maxAddresses/2+1 {
			t.Errorf("%d buckets are left, though all have refilled", len(l.buckets))
		}
	})
}
