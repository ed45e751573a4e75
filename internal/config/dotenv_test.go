package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDotEnvSuppliesWhatTheEnvironmentLacks(t *testing.T) {
	load := func(env string) (Config, error) {
		dir := t.TempDir()
		path, config := filepath.Join(dir, "game.yaml"), `{auth: {jwt_secret: "${DOTENV_SECRET}"}, kinds: {arena: {plugins: [{name: relay}]}}}`
		if err := errors.Join(os.WriteFile(path, []byte(config), 0o600), os.WriteFile(filepath.Join(dir, ".env"), []byte(env), 0o600)); err != nil {
			t.Fatal(err)
		}
		return Load(path)
	}
	for _, env := range []string{
		"DOTENV_SECRET=a+b/c=\n",
		"\uFEFF# note\r\n\r\nexport DOTENV_SECRET='a+b/c='\r\n",
		"# note\rDOTENV_SECRET=a+b/c=\rOTHER=1\r",
		"START=a+b\nUNUSED=$UNKNOWN\nDOTENV_SECRET=${START}/c=",
	} {
		if c, err := load(env); err != nil || c.Auth.JWTSecret != "a+b/c=" {
			t.Errorf("%q gave %q, %v", env, c.Auth.JWTSecret, err)
		}
	}
	const broken = `DOTENV_SECRET="hunter2`
	for env, want := range map[string]string{
		broken:                                       ".env has a line",
		"DOTENV_SECRET=hunter2\xe9":                  "save it as UTF-8",
		"DOTENV_SECRET=hunter2$4U":                   "single quotes",
		"DOTENV_SECRET=hunter2$(X9":                  "single quotes",
		"DOTENV_SECRET=hunter2$({X":                  "single quotes",
		"DOTENV_SECRET=\"hunter2${LATER}\"\nLATER=1": "single quotes",
	} {
		if _, err := load(env); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %s", env, err, want)
		}
	}
	if c, err := load("DOTENV_SECRET='hunter2$4U'"); err != nil || c.Auth.JWTSecret != "hunter2$4U" {
		t.Errorf("a quoted $ gave %q, %v", c.Auth.JWTSecret, err)
	}
	t.Setenv("DOTENV_SECRET", "outside")
	for _, env := range []string{"DOTENV_SECRET=inside", broken} {
		if c, err := load(env); err != nil || c.Auth.JWTSecret != "outside" {
			t.Errorf("%q gave %q, %v", env, c.Auth.JWTSecret, err)
		}
	}
}
