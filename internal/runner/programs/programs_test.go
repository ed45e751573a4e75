package programs

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gameserver/gameserver/internal/testkit"
)

func TestAReplacedScriptRunsFromBesideItsImports(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("state.db", "")
	write("hill.js", "one")
	words := []string{"/bin/node", "state.db", "hill.js", "--fast"}
	command := Parse(words, dir)
	var library Library
	first := testkit.Must(library.Current(command))
	if got := testkit.Must(command.With(first)); !slices.Equal(got, words) || len(testkit.Must(os.ReadDir(dir))) != 2 {
		t.Errorf("an unchanged program runs as %q, or left a file", got)
	}

	write("hill.js", "two") // in place, as cp and editors do
	kept := testkit.Must(command.With(first))[2]
	if filepath.Dir(kept) != dir || filepath.Ext(kept) != ".js" || string(testkit.Must(os.ReadFile(kept))) != "one" {
		t.Errorf("the first program is at %s", kept)
	}
	library.Close()

	second := testkit.Must(library.Current(command))
	if found := testkit.Must(library.Find(command, first.Hash)); found == second {
		t.Error("after a restart, the first program is the second")
	}
	library.Retain([]*Program{second})
	defer library.Close()
	if _, err := library.Find(command, first.Hash); !errors.Is(err, errNotKept) || len(testkit.Must(os.ReadDir(dir))) != 2 {
		t.Errorf("a program that is not wanted gives %v, or left a file", err)
	}
}

func TestAGamesOwnProgramIsKeptRatherThanItsScript(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(os.Create(filepath.Join(dir, "rules.lua"))).Close()
	for program, want := range map[string]int{"/srv/game": 0, "/usr/bin/lua5.4": 1} {
		if got := Parse([]string{program, "rules.lua"}, dir).at; got != want {
			t.Errorf("with %s, the program is word %d", program, got)
		}
	}
}

func TestARollbackGoesBackOnlyOnce(t *testing.T) {
	a, b := []string{"a"}, []string{"b"}
	l := Lineage{}.Reloaded(a, b).Reloaded(b, a).Reloaded(a, b).Reloaded(b, b)
	if !slices.Equal(l.Before("b"), a) || l.Before("c") != nil {
		t.Errorf("after the reloads: %+v", l)
	}
	if l = l.RolledBack(); l.Before("a") != nil || !slices.Equal(l.Current, a) || !slices.Equal(l.Withdrawn, b) {
		t.Errorf("after a rollback: %+v", l)
	}
	if l = l.Reloaded(a, b); len(l.Withdrawn) > 0 {
		t.Errorf("once b is shipped again: %+v", l)
	}
}
