package patter_test

import (
	"fmt"
	"log"

	"github.com/gameserver/gameserver/builtin/dialogue/patter"
)

func Example() {
	bundle, err := patter.ParseFile("testdata/ferry.patterc")
	if err != nil {
		log.Fatal(err)
	}
	engine := patter.NewEngine(bundle, patter.Options{})
	flow, err := engine.OpenFlow("ferryman", patter.Start{Scene: "the-river"})
	if err != nil {
		log.Fatal(err)
	}
	for {
		step, err := flow.Advance()
		if err != nil {
			log.Fatal(err)
		}
		switch step.Type {
		case patter.StepLine:
			fmt.Printf("%s: %s\n", step.SpeakerLabel, step.Text)
		case patter.StepChoice:
			fmt.Println(">", step.Options[0].Prompt.Text)
			if err := flow.Choose(step.Options[0].ID); err != nil {
				log.Fatal(err)
			}
		case patter.StepEnd:
			return
		}
	}
	// Output:
	// Ferryman: Two coins to cross.
	// > Pay him
	// Ferryman: That leaves you 1. Step aboard.
}

// A captured flow is plain JSON that any engine can pick up, under any id.
func ExampleEngine_RestoreFlow() {
	bundle, err := patter.ParseFile("testdata/ferry.patterc")
	if err != nil {
		log.Fatal(err)
	}
	first := patter.NewEngine(bundle, patter.Options{})
	if _, err := first.OpenFlow("ferryman", patter.Start{}); err != nil {
		log.Fatal(err)
	}
	state, err := first.CaptureFlow("ferryman")
	if err != nil {
		log.Fatal(err)
	}

	second := patter.NewEngine(bundle, patter.Options{})
	second.SetLocale("fr")
	flow, err := second.RestoreFlow("passeur", state)
	if err != nil {
		log.Fatal(err)
	}
	step, err := flow.Advance()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", step.SpeakerLabel, step.Text)
	// Output: Passeur: Deux pièces pour traverser.
}
