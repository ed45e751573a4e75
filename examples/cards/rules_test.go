package main

import "testing"

func TestWhoTakesATrick(t *testing.T) {
	for _, trick := range []struct {
		lead, answer card
		taker        int
	}{
		{"clubs-3", "hearts-4", 1},
		{"clubs-3", "hearts-2", 0},
		{"clubs-3", "hearts-3", 0},
		{"clubs-7", "hearts-1", 1},
		{"clubs-1", "hearts-7", 0},
		{"clubs-1", "hearts-6", 1},
	} {
		var b board
		b.play(trick.lead)
		b.play(trick.answer)
		if b.Turn != trick.taker || b.Seats[trick.taker].Tricks != 1 || b.Seats[1-trick.taker].Tricks != 0 {
			t.Errorf("got %+v, want seat %d to take the trick and lead", b, trick.taker)
		}
	}
}

func TestTheDeckLastsTheLongestMatch(t *testing.T) {
	const refills = 2*tricksToWin - 2
	if have, need := len(shuffledDeck()), 2*(handSize+refills); have < need {
		t.Errorf("the deck has %d cards, and a match may need %d", have, need)
	}
}
