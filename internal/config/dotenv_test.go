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
	for _, env := range []string{"DOTENV_SECRET=a+b/c=\n", "\uFEFF# note\r\n\r\nexport DOTENV_SECRET='a+b/c='\r\n"} {
		if c, err := load(env); err != nil || c.Auth.JWTSecret != "a+b/c=" {
			t.Errorf("%q gave %q, %v", env, c.Auth.JWTSecret, err)
		}
	}
	const broken = `DOTENV_SECRET="hunter2`
	if _, err := load(broken); err == nil || !strings.Contains(err.Error(), ".env has a line") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	t.Setenv("DOTENV_SECRET", "outside")
	for _, env := range []string{"DOTENV_SECRET=inside", broken} {
		if c, err := load(env); err != nil || c.Auth.JWTSecret != "outside" {
			t.Errorf("%q gave %q, %v", env, c.Auth.JWTSecret, err)
		}
	}
}
