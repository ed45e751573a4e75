package webhook

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gameserver/gameserver/internal/storage/archive"
)

const maxIDBytes, maxHeaderBytes = 256, 1024

// An envelope is an authentic request, from which an endpoint reads what the
// delivery is and where it goes.
type envelope struct {
	endpoint *Inbound
	header   http.Header
	body     json.RawMessage
}

func (e envelope) fromGitHub() bool { return e.endpoint.Signer.Scheme == GitHub }

func (e envelope) eventType() string {
	if e.fromGitHub() && e.endpoint.TypeFrom == "" {
		return e.header.Get(githubEvent)
	}
	return textAt(e.body, cmp.Or(e.endpoint.TypeFrom, "type"))
}

// wanted reports whether the delivery is for the command. One with no type is an
// error, or a misspelt type_from would drop them all in silence.
func (e envelope) wanted(eventType string) (bool, error) {
	const ping = "ping" // GitHub's test of a new webhook
	switch types := e.endpoint.Types; {
	case e.fromGitHub() && e.header.Get(githubEvent) == ping:
		return slices.Contains(types, ping), nil
	case len(types) == 0:
		return true, nil
	case eventType != "":
		return matchesAny(types, eventType), nil
	case e.fromGitHub() && e.endpoint.TypeFrom == "":
		return false, fmt.Errorf("the %s header is missing", githubEvent)
	default:
		return false, fmt.Errorf("the body must give its type at %s", cmp.Or(e.endpoint.TypeFrom, "type"))
	}
}

// id comes from what is signed, so that a captured request cannot be replayed as
// a new delivery. The exception is GitHub's, which signs nothing unique.
func (e envelope) id() (id string, err error) {
	switch scheme := e.endpoint.Signer.Scheme; {
	case len(e.endpoint.IDFrom) > 0:
		return e.idFromFields()
	case scheme == Standard:
		id = strings.TrimSpace(e.header.Get(standardName(e.header, standardID)))
	case scheme == Stripe:
		id = textAt(e.body, "id")
	case scheme == GitHub:
		id = e.header.Get(githubDelivery)
	}
	if len(id) > maxIDBytes || !utf8.ValidString(id) {
		return "", fmt.Errorf("a delivery's id is at most %d bytes of UTF-8", maxIDBytes)
	} else if id == "" {
		return hashID(e.body), nil
	}
	return id, nil
}

// idFromFields needs every field, or different deliveries would count as one.
func (e envelope) idFromFields() (string, error) {
	var parts []string
	for _, path := range e.endpoint.IDFrom {
		part := textAt(e.body, path)
		if part == "" {
			return "", fmt.Errorf("the body must have a string or number at %s, which is part of its id", path)
		}
		parts = append(parts, url.QueryEscape(part))
	}
	id := strings.Join(parts, ":")
	if len(id) > maxIDBytes {
		return hashID([]byte(id)), nil
	}
	return id, nil
}

func hashID(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (e envelope) target() (archive.WorldID, error) {
	world := archive.WorldID{Kind: e.endpoint.Kind, Name: e.endpoint.World}
	if world.Name == "" {
		if world.Name = textAt(e.body, e.endpoint.WorldFrom); world.Name == "" {
			return world, fmt.Errorf("the body must name a world at %s", e.endpoint.WorldFrom)
		}
	}
	return world, nil
}

// passedHeaders gives the headers that the command can read, by lower-case name.
func (e envelope) passedHeaders() (map[string]string, error) {
	names, passed := e.endpoint.Headers, map[string]string{}
	if e.fromGitHub() {
		names = append(slices.Clip(names), githubEvent)
	}
	for _, name := range names {
		if value := strings.Join(e.header.Values(name), ", "); len(value) > maxHeaderBytes || !utf8.ValidString(value) {
			return nil, fmt.Errorf("the %s header is at most %d bytes of UTF-8", name, maxHeaderBytes)
		} else if value != "" {
			passed[strings.ToLower(name)] = value
		}
	}
	return passed, nil
}

// textAt gives the string or number at a dotted path of JSON objects, or "".
func textAt(value json.RawMessage, path string) string {
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil {
			return ""
		}
		value = object[key]
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	var number json.Number
	if json.Unmarshal(value, &number) == nil {
		return number.String()
	}
	return ""
}
