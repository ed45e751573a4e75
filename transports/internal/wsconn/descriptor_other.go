//go:build !linux

package wsconn

import (
	"errors"
	"net"
)

// A descriptor exists only on Linux, whose system calls are a stable interface.
type descriptor struct{}

func descriptorOf(net.Conn) *descriptor { return nil }

func (*descriptor) read([]byte) (int, error) { return 0, errors.ErrUnsupported }
func (*descriptor) tryWrite([]byte) int      { return 0 }
