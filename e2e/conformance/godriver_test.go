package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

// goDriver is the Go client's. It runs in the test's process, where the race detector sees it.
type goDriver struct {
	client client.Client
	world  *client.World

	mu  sync.Mutex
	out *json.Encoder
}

type goRequest struct {
	ID                              int
	Op, URL, Token, Transport       string
	Encoding                        string
	Kind, Name, Command, Key, Table string
	Tables, Held                    []string
	Data, Input                     json.RawMessage
	Bytes                           []byte
}

func driveGo(in io.Reader, out io.Writer) {
	d := &goDriver{out: json.NewEncoder(out)}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for requests := json.NewDecoder(in); ; {
		var r goRequest
		if requests.Decode(&r) != nil {
			break
		}
		if r.Op == "command" || r.Op == "visit" {
			running.Go(func() { d.answer(ctx, r) })
		} else {
			d.answer(ctx, r)
		}
	}
	cancel()
	if running.Wait(); d.world != nil {
		d.world.Leave()
		<-d.world.Done()
	}
}

func (d *goDriver) write(line object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_ = d.out.Encode(line) // The test has stopped reading.
}

func (d *goDriver) answer(ctx context.Context, r goRequest) {
	if value, err := d.do(ctx, r); err != nil {
		d.write(object{"id": r.ID, "error": object{"code": servertest.Code(err), "message": err.Error()}})
	} else {
		d.write(object{"id": r.ID, "value": value})
	}
}

func (d *goDriver) do(ctx context.Context, r goRequest) (any, error) {
	var result json.RawMessage
	switch r.Op {
	case "open":
		d.client = client.Client{URL: r.URL, Token: r.Token}
		if r.Transport == "http" {
			d.client.Dial = client.HTTP(r.URL, nil)
		} else if r.Encoding == "json" {
			d.client.Encoding = transports.JSON
		}
		return result, nil
	case "sign_in":
		return d.client.SignIn(ctx)
	case "match":
		world, err := d.client.Match(ctx, r.Kind)
		if err != nil {
			return nil, err
		}
		return object{"kind": world.Status().Kind, "name": world.Status().Name}, nil
	case "join":
		return result, d.join(ctx, r)
	case "command":
		err := d.world.CallWithKey(ctx, r.Key, r.Name, r.input(), &result)
		return result, err
	case "visit":
		err := d.client.Visitor(r.Kind, r.Name).CallWithKey(ctx, r.Key, r.Command, r.input(), &result)
		return result, err
	case "input":
		return result, d.world.SetInput(client.Input{Held: r.Held})
	case "rows":
		return client.NewTable[json.RawMessage](d.world, r.Table).All(), nil
	case "status":
		s := d.world.Status()
		return object{"user": s.User, "kind": s.Kind, "name": s.Name, "epoch": s.Epoch, "revision": s.Revision}, nil
	case "leave":
		d.world.Leave()
		return result, nil
	}
	return nil, fmt.Errorf("there is no op %q", r.Op)
}

func (r goRequest) input() any {
	if r.Bytes != nil {
		return r.Bytes
	} else if r.Input == nil {
		return nil
	}
	return r.Input
}

func (d *goDriver) join(ctx context.Context, r goRequest) error {
	world, connected := d.client.World(r.Kind, r.Name), false
	world.OnStatus(func(s client.Status) {
		if s.Connected {
			d.write(object{"on": "state", "state": "connected"})
		} else if connected && world.Err() == nil {
			d.write(object{"on": "state", "state": "reconnecting"})
		}
		connected = s.Connected
	})
	world.OnEvent(func(name string, data json.RawMessage) { d.write(object{"on": "event", "name": name, "data": data}) })
	world.OnError(func(err error) { d.write(object{"on": "error", "code": servertest.Code(err), "message": err.Error()}) })
	for _, name := range r.Tables {
		table := client.NewTable[json.RawMessage](world, name)
		table.OnAdd(func(key string, row json.RawMessage) {
			d.write(object{"on": "add", "table": name, "key": key, "row": row})
		})
		table.OnRemove(func(key string, row json.RawMessage) {
			d.write(object{"on": "remove", "table": name, "key": key, "row": row})
		})
		table.OnChange(func(key string, before, after json.RawMessage) {
			d.write(object{"on": "change", "table": name, "key": key, "row": after, "previous": before})
		})
	}
	var data any
	if r.Data != nil {
		data = r.Data
	}
	if err := world.Join(ctx, data); err != nil {
		return err
	}
	d.world = world
	go func() {
		<-world.Done()
		d.write(object{"on": "state", "state": "closed", "code": servertest.Code(world.Err())})
	}()
	return nil
}
