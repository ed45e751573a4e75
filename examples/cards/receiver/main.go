// Receiver stands for your own service: it verifies the results that the game
// posts, and prints each once.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// sampleSecret is the one in gameserver.yaml. It is public, so for loopback only.
const sampleSecret = "whsec_cHVibGljLXNhbXBsZS1mb3ItbG9vcGJhY2stb25seQ=="

const maxBodyBytes = 64 << 10

func main() {
	listen := flag.String("listen", "127.0.0.1:7410", "the `address` to listen on")
	flag.Parse()
	verifier, err := standardwebhooks.NewWebhook(sampleSecret)
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("POST /results", &receiver{verifier: verifier, out: os.Stdout})
	server := &http.Server{Addr: *listen, Handler: mux, ReadTimeout: 10 * time.Second}
	log.Printf("waiting for results at http://%s/results", *listen)
	log.Fatal(server.ListenAndServe())
}

type receiver struct {
	verifier *standardwebhooks.Webhook
	out      io.Writer
	// seen holds message ids, since a delivery can be repeated. A real service
	// stores the id in the same transaction as the result.
	seen sync.Map
}

type message struct {
	Data struct {
		World   string
		Payload struct {
			Winner  string
			Forfeit bool
			Seats   [2]struct {
				User, Name string
				Tricks     int
			}
		}
	}
}

func (rc *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err == nil {
		err = rc.verifier.Verify(body, r.Header)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	var m message
	if err := json.Unmarshal(body, &m); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if _, repeated := rc.seen.LoadOrStore(r.Header.Get(standardwebhooks.HeaderWebhookID), true); !repeated {
		fmt.Fprintln(rc.out, m.summary())
	}
}

func (m message) summary() string {
	result := m.Data.Payload
	winner, loser := result.Seats[0], result.Seats[1]
	if loser.User == result.Winner {
		winner, loser = loser, winner
	}
	score := fmt.Sprintf("%d-%d", winner.Tricks, loser.Tricks)
	if result.Forfeit {
		score = "by forfeit"
	}
	return fmt.Sprintf("match %s: %q beat %q %s", m.Data.World, winner.Name, loser.Name, score)
}
