package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func TestPrintsEachSignedResultOnce(t *testing.T) {
	const body = `{"data": {"world": "m", "payload": {"winner": "b", "seats": [
		{"user": "a", "name": "Ann", "tricks": 2}, {"user": "b", "name": "Bob", "tricks": 4}]}}}`
	key, err := standardwebhooks.NewWebhook(sampleSecret)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	signature, err := key.Sign("first", now, []byte(body))
	if err != nil {
		t.Fatal(err)
	}

	var out strings.Builder
	rc := &receiver{verifier: key, out: &out}
	for _, delivery := range []struct {
		id   string
		want int
	}{{"first", http.StatusOK}, {"first", http.StatusOK}, {"unsigned", http.StatusUnauthorized}} {
		request, response := httptest.NewRequest(http.MethodPost, "/results", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("webhook-id", delivery.id)
		request.Header.Set("webhook-timestamp", fmt.Sprint(now.Unix()))
		request.Header.Set("webhook-signature", signature)
		if rc.ServeHTTP(response, request); response.Code != delivery.want {
			t.Errorf("delivery %q got %d, want %d", delivery.id, response.Code, delivery.want)
		}
	}
	if want := "match m: \"Bob\" beat \"Ann\" 4-2\n"; out.String() != want {
		t.Errorf("printed %q, want %q", &out, want)
	}
}
