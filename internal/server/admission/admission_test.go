package admission

import (
	"io"
	"testing"
)

type idle struct{}

func (idle) Read() ([]byte, error) { return nil, io.EOF }
func (idle) Write([]byte) error    { return nil }
func (idle) Close()                {}

func TestConnectionsWithNoAddressHaveOnlyTheServersLimit(t *testing.T) {
	const connections, share = 5, 2
	for address, want := range map[string]int{"": connections, "loopback": connections, "192.0.2.1:80": share} {
		gate := New(connections, share, 1, nil)
		var all []*conn
		for range 2 * connections {
			admitted, _ := gate.Admit(idle{}, address)
			all = append(all, admitted.(*conn))
		}
		gate.mu.Lock()
		kept := 0
		for _, c := range all {
			if !c.place.Left() {
				kept++
			}
		}
		if gate.mu.Unlock(); kept != want {
			t.Errorf("%q keeps %d connections, want %d", address, kept, want)
		}
	}
}
