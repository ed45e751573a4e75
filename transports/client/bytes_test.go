package client_test

import (
	"testing"

	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports/client"
	fake "github.com/gameserver/gameserver/transports/internal/fakeserver"
	"github.com/gameserver/gameserver/transports/websocket"
)

func TestBytesGoInTheFormThatEachConnectionTakes(t *testing.T) {
	server := fake.New(t).Attach(websocket.New())
	g := newGame(t, server, client.Client{URL: server.URL})
	answered := fake.Go(func() error {
		if err := g.world.Join(t.Context(), "red"); err != nil {
			return err
		}
		return g.world.CallWithKey(t.Context(), "k", "a.b", []byte{0xff, 0}, nil)
	})
	conn := g.admit("")
	fake.Expect(t, conn, "\x04\x01\x03a.b\x01k\xff\x00")
	conn.Close()

	conn = server.Accept()
	fake.Next(t, conn)
	fake.Send(t, conn, `{"t":"welcome","features":["other"]}`, baseline(""))
	fake.Expect(t, conn, `{"t":"command","id":1,"name":"a.b","input":"/wA=","key":"k"}`)
	fake.Send(t, conn, string(wire.Result(1, nil, nil)))
	if err := fake.Receive(t, "the result", answered); err != nil {
		t.Fatal(err)
	}
}
