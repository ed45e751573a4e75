package docs_test

import (
	"context"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gameserver/gameserver/internal/schema"
	"github.com/gameserver/gameserver/internal/sim/replica"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
	"github.com/gameserver/gameserver/internal/wire"
	"github.com/gameserver/gameserver/transports"
	"github.com/gameserver/gameserver/transports/client"
)

const protocolPage = "docs/protocol.md"

// exampleFrames plays the protocol page's story on the server's encoder.
func exampleFrames(t *testing.T, encoding replica.Encoding) (frames []string) {
	type dot struct {
		X  float64 `json:"x"`
		HP uint8   `json:"hp"`
	}
	codec, err := schema.Compile[dot]()
	testkit.OK(t, err)
	fields := codec.Schema().Public()
	fields[0].Scale = 100
	set := replica.NewSet(replica.NewLayout([]replica.Spec{{Name: "game.dots", Schema: fields, Reach: replica.Public}}))
	set.Epoch = "e"
	feed, dots := set.Watch("ann", encoding), set.Tables[0]
	write := func(row *replica.Row, value dot) {
		data, err := codec.Pack(nil, &value)
		testkit.OK(t, err)
		dots.Write(row, "", nil, data)
	}

	write(dots.Add("ann"), dot{1.5, 200})
	set.Commit(10, false)
	frames = append(frames, string(feed.Baseline(0)))

	write(dots.Get("ann"), dot{1.25, 200})
	write(dots.Add("bob"), dot{0, 7})
	set.Commit(11, false)
	frames = append(frames, string(feed.Diff(1)))

	write(dots.Get("ann"), dot{1, 200})
	dots.Delete(dots.Get("bob"))
	set.Commit(12, false)
	return append(frames, string(feed.Diff(1)))
}

func TestProtocolOpeningExchange(t *testing.T) {
	exchange := blocks(t, "text")[protocolPage][0]
	s := newShell(t)
	s.start("kinds: {arena: {plugins: [{name: relay}]}}")
	target := transports.Target{Kind: "arena", Name: "main", Encoding: transports.JSON}
	ctx := servertest.Context(t)
	conn, _, err := client.WebSocket(s.server.URL, nil)(ctx, target)
	testkit.OK(t, err)
	context.AfterFunc(ctx, conn.Close)
	varying := regexp.MustCompile(`"(epoch|revision|base|tick)":[^,]+`)
	for line := range strings.Lines(exchange) {
		direction, shown, _ := strings.Cut(strings.TrimSpace(line), " ")
		if direction == ">" {
			testkit.OK(t, conn.Write([]byte(strings.Replace(shown, "TOKEN", s.server.Token("ann"), 1))))
			continue
		}
		frame, err := conn.Read()
		testkit.OK(t, err)
		expect(t, varying.ReplaceAllString(string(frame), "$1"), varying.ReplaceAllString(shown, "$1"))
	}
}

func TestProtocolExample(t *testing.T) {
	frames := exampleFrames(t, replica.Binary)
	input := string(wire.BinaryInput(1, wire.Input{Held: []string{"jump"}}))
	want := []string{frames[0], input, frames[1], frames[2]}
	shown := strings.Split(blocks(t, "frames")[protocolPage][0], "\n\n")
	if len(shown) != len(want) {
		t.Fatalf("the page shows %d frames, want %d", len(shown), len(want))
	}
	for i, text := range shown {
		var frame []byte
		for _, word := range strings.Fields(strings.Join(commands(text), " ")) {
			data, err := hex.DecodeString(word)
			if word[0] == '\'' {
				data, err = []byte(strings.Trim(word, "'")), nil
			}
			testkit.OK(t, err)
			frame = append(frame, data...)
		}
		if string(frame) != want[i] {
			t.Errorf("frame %d is shown as\n% x\nand encoded as\n% x", i+1, frame, want[i])
		}
	}
	expect(t, blocks(t, "json")[protocolPage][0], strings.Join(exampleFrames(t, replica.JSON), "\n")+"\n")
}

func TestEveryErrorCodeIsExplained(t *testing.T) {
	sources, page := files(t, ".go"), files(t, ".md")[protocolPage]
	for _, file := range []string{"internal/step/error.go"} {
		codes := regexp.MustCompile(`Code\w+ += "(\w+)"`).FindAllStringSubmatch(sources[file], -1)
		if len(codes) == 0 {
			t.Errorf("%s no longer declares error codes", file)
		}
		for _, code := range codes {
			onlyOverHTTP := slices.Contains([]string{step.CodeNotPaused, step.CodeConflict, step.CodeIdentityTaken, step.CodeLastIdentity, step.CodeBadProviderToken}, code[1])
			if !onlyOverHTTP && !strings.Contains(page, "`"+code[1]+"`") {
				t.Errorf("%s lacks the code %s", protocolPage, code[1])
			}
		}
	}
}
