package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// ErrPartialList comes with a list that lacks the worlds of a node which did not
// answer. The worlds in it can be used.
var ErrPartialList = errors.New("the list of worlds is partial, because a node did not answer")

// Listing describes a public world.
type Listing struct {
	Kind       string          `json:"kind"`
	Name       string          `json:"name"`
	Players    int             `json:"players"`
	MaxPlayers int             `json:"max_players"`
	Info       json.RawMessage `json:"info"`
}

// Worlds lists all the public worlds. If some may be missing, it returns the
// rest with [ErrPartialList].
func (c *Client) Worlds(ctx context.Context) ([]Listing, error) { return c.list(ctx, url.Values{}) }

// WorldsOfKind is [Client.Worlds] for one kind.
func (c *Client) WorldsOfKind(ctx context.Context, kind string) ([]Listing, error) {
	return c.list(ctx, url.Values{"kind": {kind}})
}

func (c *Client) list(ctx context.Context, query url.Values) (worlds []Listing, partial error) {
	for {
		var page struct {
			Worlds  []Listing
			Next    string
			Partial bool
		}
		if err := c.request(ctx, http.MethodGet, "/v1/worlds?"+query.Encode(), nil, nil, &page); err != nil {
			return nil, fmt.Errorf("listing worlds: %w", err)
		}
		worlds = append(worlds, page.Worlds...)
		if page.Partial {
			partial = ErrPartialList
		}
		switch page.Next {
		case "":
			return worlds, partial
		case query.Get("after"):
			return nil, errors.New("listing worlds: the same page came twice; a proxy may be dropping the query")
		}
		query.Set("after", page.Next)
	}
}

// MatchOptions say which world a player wants. Each is sent as JSON, unless nil.
type MatchOptions struct {
	// Params are the world's parameters.
	Params any `json:"params,omitempty"`
	// Data is what the player will give to [World.Join], so that plugins can
	// judge the match as they will the join.
	Data any `json:"data,omitempty"`
}

// Match finds or creates a world of this kind that has room, and returns it
// ready for [World.Join].
func (c *Client) Match(ctx context.Context, kind string) (*World, error) {
	return c.MatchWith(ctx, kind, MatchOptions{})
}

// MatchWith is [Client.Match] with options.
func (c *Client) MatchWith(ctx context.Context, kind string, options MatchOptions) (*World, error) {
	var match struct{ Kind, Name string }
	body, err := json.Marshal(options)
	if err == nil {
		err = c.request(ctx, http.MethodPost, "/v1/match/"+url.PathEscape(kind), nil, body, &match)
	}
	if err != nil {
		return nil, fmt.Errorf("matching in %q: %w", kind, err)
	}
	return c.World(match.Kind, match.Name), nil
}
