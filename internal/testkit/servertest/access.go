package servertest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gameserver/gameserver/internal/server/auth"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/transports/client"
)

// Token returns a player's token, signed with [JWTSecret].
func (s *Server) Token(user string) string {
	s.t.Helper()
	token, err := auth.New([]byte(JWTSecret)).Issue(user, 0)
	testkit.OK(s.t, err)
	return token
}

// Client returns a user's client, on binary WebSocket.
func (s *Server) Client(user string) *client.Client {
	s.t.Helper()
	return &client.Client{URL: s.URL, Token: s.Token(user)}
}

// Join joins a world as a user, until the test ends.
func (s *Server) Join(kind, name, user string) *client.World {
	s.t.Helper()
	return s.Enter(s.Client(user).World(kind, name))
}

// Enter is [Server.Join] for a world with its own client or callbacks.
func (s *Server) Enter(world *client.World) *client.World {
	s.t.Helper()
	testkit.OK(s.t, world.Join(Context(s.t), nil))
	s.t.Cleanup(world.Leave)
	return world
}

// Response is the answer to an HTTP request.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Send makes a request on a connection of its own. A body that is not nil or a
// string is sent as JSON. headers are names and values in turn.
func Send(ctx context.Context, method, url string, body any, headers ...string) (Response, error) {
	var content []byte
	var err error
	if text, ok := body.(string); ok {
		content = []byte(text)
	} else if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return Response{}, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(content))
	if err != nil {
		return Response{}, err
	}
	request.Close = true
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Client{Timeout: testkit.Patience}).Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	content, err = io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, string(content)}, err
}

// Request is [Send] to a path of the player listener.
func (s *Server) Request(method, path string, body any, headers ...string) Response {
	s.t.Helper()
	response, err := Send(s.t.Context(), method, s.URL+path, body, headers...)
	testkit.OK(s.t, err)
	return response
}

// TryAdmin is [Send] to a path of the admin listener, with [AdminToken].
func (s *Server) TryAdmin(method, path string, body any, headers ...string) (Response, error) {
	return Send(s.t.Context(), method, s.AdminURL+path, body, append([]string{"Authorization", "Bearer " + AdminToken}, headers...)...)
}

// Admin makes an admin request that must succeed, and decodes the answer into
// result, unless that is nil.
func (s *Server) Admin(method, path string, body, result any, headers ...string) {
	s.t.Helper()
	response, err := s.TryAdmin(method, path, body, headers...)
	testkit.OK(s.t, err)
	if response.Status/100 != 2 {
		s.t.Fatalf("%s %s: %d %s", method, path, response.Status, response.Body)
	}
	if result != nil {
		testkit.OK(s.t, json.Unmarshal([]byte(response.Body), result))
	}
}

// Deliver posts a webhook as an integrator would, with the official library.
func Deliver(ctx context.Context, url, secret, id, body string) (Response, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return Response{}, err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, []byte(body))
	if err != nil {
		return Response{}, err
	}
	return Send(ctx, "POST", url, body, "webhook-id", id, "webhook-timestamp", fmt.Sprint(now.Unix()), "webhook-signature", signature)
}

// Code is the code of a [*client.Error], or empty for any other error or nil.
func Code(err error) string {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Code
	}
	return ""
}

// JoinAsGuest joins a kind's main world as a new guest.
func (s *Server) JoinAsGuest(kind string) *client.World {
	s.t.Helper()
	c := client.Client{URL: s.URL}
	_, err := c.LoginGuest(Context(s.t))
	testkit.OK(s.t, err)
	return s.Enter(c.World(kind, "main"))
}

// Call runs a command that must succeed.
func Call[Out any](t testing.TB, world *client.World, command string, input any) (out Out) {
	t.Helper()
	if err := world.Call(Context(t), command, input, &out); err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return out
}
