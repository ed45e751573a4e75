package http_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gameserver/gameserver/internal/wire"
	httptransport "github.com/gameserver/gameserver/transports/http"
	fake "github.com/gameserver/gameserver/transports/internal/fakeserver"
)

const (
	connections = "/v1/worlds/arena/main/connections"
	join        = `{"t":"join"}`
	welcome     = `{"t":"welcome"}`
)

type rig struct {
	*testing.T
	server *fake.Server
}

// onFakeClock runs a test against a transport that it reaches through pipes.
func onFakeClock(t *testing.T, test func(rig)) {
	synctest.Test(t, func(t *testing.T) { test(rig{t, fake.NewInMemory(t).Attach(httptransport.New())}) })
}

type answer struct {
	status int
	header http.Header
	body   io.Reader
}

func (r rig) do(method, path, body string, headers ...string) answer {
	request, _ := http.NewRequestWithContext(r.Context(), method, r.server.URL+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := r.server.Client().Do(request)
	if err != nil {
		return answer{body: strings.NewReader(err.Error())}
	}
	r.Cleanup(func() { response.Body.Close() })
	return answer{response.StatusCode, response.Header, response.Body}
}

func (r rig) start(method, path, body string) <-chan answer {
	return fake.Go(func() answer { return r.do(method, path, body) })
}

func (r rig) expect(a answer, status int, part string) string {
	r.Helper()
	body, _ := io.ReadAll(a.body)
	if a.status != status || !strings.Contains(string(body), part) {
		r.Fatalf("got %d %.200s, want %d %s", a.status, body, status, part)
	}
	return string(body)
}

func (r rig) poll(path string, after, status int, part string) {
	r.Helper()
	r.expect(r.do("GET", fmt.Sprint(path, "?after=", after), ""), status, part)
}

func (r rig) open() (path string, conn *fake.Conn) {
	opening := r.start("POST", connections, "\uFEFF"+join)
	conn = r.server.Accept()
	fake.Expect(r, conn, join)
	fake.Send(r, conn, welcome)
	return connections + "/" + strings.Split(r.expect(<-opening, 200, `{"connection":"`), `"`)[3], conn
}

func (r rig) stream(path string, headers ...string) *bufio.Reader {
	r.Helper()
	a := r.do("GET", path, "", append(headers, "Accept", "text/event-stream")...)
	if a.header.Get("Content-Type") != "text/event-stream" {
		r.expect(a, 200, "a stream")
	}
	events := bufio.NewReader(a.body)
	r.expectText(events, "retry: 500\n\n")
	return events
}

func (r rig) expectText(events io.Reader, want string) {
	r.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(events, got); err != nil || string(got) != want {
		r.Fatalf("got %.100q, %v; want %.100q", got, err, want)
	}
}

func TestARepeatedPollLosesNothing(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, conn := r.open()
		r.poll(path, 0, 200, `{"cursor":1,"frames":[`+welcome+`]}`)
		fake.Send(r, conn, "2", "3")
		r.poll(path, 0, 200, `{"cursor":3,"frames":[`+welcome+`,2,3]}`)
		r.poll(path, 2, 200, `{"cursor":3,"frames":[3]}`)
		r.poll(path, 1, 409, "cursor_lost")
		r.poll(path, 4, 400, "bad_cursor")
		r.poll(path, -1, 400, "bad_cursor")
		r.poll(strings.Replace(path, "main", "other", 1), 3, 410, "gone")

		began := time.Now()
		r.poll(path, 3, 200, `{"cursor":3,"frames":[]}`)
		if took := time.Since(began); took != 15*time.Second {
			r.Errorf("an idle poll took %s", took)
		}
	})
}

func TestANewReaderEndsTheOneBefore(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, conn := r.open()
		first := r.start("GET", path+"?after=1", "")
		synctest.Wait()
		second := r.start("GET", path+"?after=1", "")
		r.expect(<-first, 200, `"frames":[]`)
		fake.Send(r, conn, "2")
		r.expect(<-second, 200, `"frames":[2]`)
	})
}

func TestAStreamResumesAndEnds(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, conn := r.open()
		fake.Send(r, conn, "[\r\n2]")
		r.expectText(r.stream(path), "id: 1\ndata: "+welcome+"\n\nid: 2\ndata: [  2]\n\n")

		events := r.stream(path+"?after=0", "Last-Event-ID", "1")
		r.expectText(events, "id: 2\ndata: [  2]\n\n")
		for range 10 { // Far longer than the expiry.
			time.Sleep(10 * time.Second)
			r.expect(r.do("POST", path, "[]"), 204, "")
			r.expectText(events, ":\n\n")
			r.expect(r.do("POST", path, "[]"), 204, "")
		}
		fake.Send(r, conn, "3")
		conn.Close()
		if rest, err := io.ReadAll(events); err != nil || string(rest) != "id: 3\ndata: 3\n\n" {
			r.Errorf("got %q, %v", rest, err)
		}
		r.expect(r.do("GET", path, "", "Accept", "text/event-stream", "Last-Event-ID", "3"), 410, "gone")
	})
}

func TestAVanishedReaderLosesItsConnectionAsOnWebSocket(t *testing.T) {
	for accept, want := range map[string]string{"text/event-stream": "id: 1\nretry: 50\n\n", "application/json": `"frames":[]`} {
		onFakeClock(t, func(r rig) {
			path, conn := r.open()
			began := time.Now()
			// Every write succeeds, as it does into a socket's buffer or a proxy.
			r.expect(r.do("GET", path+"?after=1", "", "Accept", accept), 200, want)
			_ = fake.ExpectEnd(r, conn)
			if took := time.Since(began); took != 45*time.Second {
				r.Errorf("%s: the connection lasted %s", accept, took)
			}
		})
	}
}

func TestARepeatedPostHasNoEffect(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, conn := r.open()
		post := func(number, body string, fresh ...string) answer {
			posting := fake.Go(func() answer { return r.do("POST", path, body, "Frame-Number", number) })
			fake.Expect(r, conn, fresh...)
			return <-posting
		}
		r.expect(post("1", "[1,2]", "1", "2"), 204, "")
		r.expect(post("1", "[1,2]"), 204, "")
		r.expect(post("1", "[1]"), 204, "")
		r.expect(post("2", "[2,3]", "3"), 204, "")
		for _, number := range []string{"5", "0", "-1", "four"} {
			r.expect(post(number, "[5]"), 400, "Frame-Number must be from 1 to 4")
		}
		r.expect(post("", "[4]", "4"), 204, "")
		r.expect(post("4", "[4,5]", "5"), 204, "")
	})
}

func TestTheSecretMayStayOutOfThePath(t *testing.T) {
	onFakeClock(t, func(r rig) {
		whole, _ := r.open()
		path, secret, _ := strings.Cut(whole, ".")
		r.expect(r.do("GET", path, "", "Authorization", "bearer "+secret), 200, welcome)
		r.expect(r.do("GET", whole, "", "Authorization", "Bearer a player's token"), 200, welcome)
		r.expect(r.do("DELETE", path, ""), 401, "secret")
		r.expect(r.do("DELETE", path+".", ""), 401, "secret")
		r.expect(r.do("DELETE", path+".wrong", ""), 410, "gone")
		r.expect(r.do("DELETE", path, "", "Authorization", "Bearer wrong"), 410, "gone")
		r.poll(whole, 0, 200, welcome)
	})
}

func TestAStreamKeepsOnlyItsRecentFrames(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, conn := r.open()
		events := r.stream(path + "?after=1")
		frame := strings.Repeat("7", 100<<10)
		for id := 2; id <= 10; id++ {
			fake.Send(r, conn, frame)
			r.expectText(events, fmt.Sprintf("id: %d\ndata: %s\n\n", id, frame))
		}
		// Seeing the next frame shows that the stream has finished with those.
		fake.Send(r, conn, "0")
		r.expectText(events, "id: 11\ndata: 0\n\n")
		r.poll(path, 6, 409, "cursor_lost")
		r.poll(path, 7, 200, `"cursor":11`)
	})
}

func TestTheLastFramesOutliveTheConnection(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, conn := r.open()
		unfetched, other := r.open()
		fake.Send(r, conn, `"bye"`)
		conn.Close()
		other.Close()
		time.Sleep(29 * time.Second)
		r.expect(r.do("POST", path, "[]"), 410, "gone")
		r.poll(path, 1, 200, `["bye"]`)
		r.poll(path, 1, 200, `["bye"]`)
		r.poll(path, 2, 410, "gone")
		time.Sleep(2 * time.Second)
		r.poll(unfetched, 0, 410, "gone")
	})
}

func TestAfterALeaveEveryRequestIsGone(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, conn := r.open()
		post := func(frame string) {
			posting := r.start("POST", path, "["+frame+"]")
			fake.Expect(r, conn, frame)
			r.expect(<-posting, 204, "")
		}
		post(`{"t":"command","id":1,"name":"guild.leave"}`)
		r.poll(path, 0, 200, welcome)
		post(`{"t":"leave"}`)
		r.poll(path, 0, 410, "gone")
		r.expect(r.do("POST", path, "[]"), 410, "gone")
	})
}

func TestAnUnreadConnectionIsBoundedAndExpires(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, conn := r.open()
		began, frames := time.Now(), 0
		for conn.Write(make([]byte, 64<<10)) == nil {
			frames++
		}
		if took := time.Since(began); frames != 4 || took != 30*time.Second {
			r.Errorf("held %d frames for %s", frames, took)
		}
		_ = fake.ExpectEnd(r, conn)
		synctest.Wait()
		r.poll(path, 0, 410, "gone")
	})
}

func TestPosts(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, conn := r.open()
		for body, want := range map[string]string{`[1,`: "not JSON", ``: "not JSON", `{"t":"leave"}`: "an array", `null`: "an array"} {
			r.expect(r.do("POST", path, body), 400, want)
		}
		for range 2 {
			posting := r.start("POST", path, "[1,\r\n {}]")
			fake.Expect(r, conn, "1", "{}")
			r.expect(<-posting, 204, "")
		}
		r.expect(r.do("DELETE", path, ""), 204, "")
		_ = fake.ExpectEnd(r, conn)
		r.poll(path, 0, 410, "gone")
	})
}

func TestOversizedBodies(t *testing.T) {
	r := rig{t, fake.New(t).Attach(httptransport.New())}
	r.expect(r.do("POST", connections, strings.Repeat(" ", fake.MaxFrameBytes+1)), 413, "at most 4096 bytes")
	path, conn := r.open()
	posting := r.start("POST", path, "["+strings.Repeat("1,", 140<<10)+"1]")
	if err := fake.ExpectEnd(t, conn); !strings.Contains(err.Error(), "too large") {
		t.Errorf("Read gave %v", err)
	}
	<-posting
}

func TestARefusedJoinHasAFittingStatus(t *testing.T) {
	onFakeClock(t, func(r rig) {
		for code, status := range map[string]int{
			"bad_name": 400, "unauthorized": 401, "banned": 403, "wrong_password": 403, "not_found": 404,
			"world_full": 409, "rate_limited": 429, "too_many_worlds": 503, "come_back_later": 503,
			"bad_input": 403, "cannot_load": 403, "plugin_failed": 403,
		} {
			opening := r.start("POST", connections, join)
			frame := string(wire.Fatal(wire.Error{Code: code}, code == "come_back_later"))
			conn := r.server.Accept()
			fake.Send(r, conn, frame)
			conn.Close()
			a := <-opening
			r.expect(a, status, frame)
			if (a.header.Get("Retry-After") != "") != (status == 503) {
				r.Errorf("%s: headers %v", code, a.header)
			}
		}
		opening := r.start("POST", connections, join)
		r.server.Accept().Close()
		r.expect(<-opening, 503, "unavailable")
	})
}

func TestOrigins(t *testing.T) {
	onFakeClock(t, func(r rig) {
		path, _ := r.open()
		for origin, allowed := range map[string]string{fake.AllowedOrigin: fake.AllowedOrigin, "https://other.example": ""} {
			for _, a := range []answer{
				r.do("OPTIONS", connections, "", "Origin", origin, "Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "content-type"),
				r.do("OPTIONS", path, "", "Origin", origin, "Access-Control-Request-Method", "GET", "Access-Control-Request-Headers", "last-event-id"),
				r.do("GET", path, "", "Origin", origin),
				r.do("GET", path+"x", "", "Origin", origin),
			} {
				if got := a.header.Get("Access-Control-Allow-Origin"); got != allowed {
					r.Errorf("%s: %d allows %q", origin, a.status, got)
				}
			}
		}
		r.expect(r.do("POST", connections, join, "Origin", "https://other.example"), 403, "origin")
	})
}
