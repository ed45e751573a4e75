//go:build linux

package deploy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/postgrestest"
)

// A service is one of a Compose project's, as Compose resolves it.
type service struct {
	Build       struct{ Context, Dockerfile string }
	Environment map[string]string
	Volumes     []struct{ Type, Source, Target string }
	Grace       time.Duration `yaml:"stop_grace_period"`
}

func tryCompose(t *testing.T, file string, variables map[string]string) (string, error) {
	variables["DOCKER_HOST"] = "unix://" + filepath.Join(t.TempDir(), "no-engine")
	return try(tool(t, variables, "docker-compose", "--file", "compose/"+file, "--env-file", os.DevNull, "--profile", "monitoring", "config"))
}

// compose also checks that every mounted file exists.
func compose(t *testing.T, file string, variables map[string]string) map[string]service {
	t.Helper()
	text, err := tryCompose(t, file, variables)
	testkit.OK(t, err)
	services := documents[struct{ Services map[string]service }](t, text)[0].Services
	for _, s := range services {
		s.mountedFiles(t)
	}
	return services
}

func (s service) mountedFiles(t *testing.T) map[string]string {
	files := map[string]string{}
	for _, volume := range s.Volumes {
		if volume.Type == "bind" {
			files[volume.Target] = testkit.ReadFile(t, volume.Source)
		}
	}
	return files
}

func (s service) container(t *testing.T) container {
	t.Helper()
	if patience := config.WithDefaults(gameserver.Config{}).ShutdownTimeout; s.Grace <= patience {
		t.Errorf("Compose would kill the server after %s, though it may save for %s", s.Grace, patience)
	}
	c := container{env: s.Environment, files: s.mountedFiles(t), probes: []string{"/readyz"}}
	c.args = readDockerfile(t, filepath.Join(s.Build.Context, s.Build.Dockerfile)).list("CMD")
	for _, volume := range s.Volumes {
		if volume.Type == "volume" {
			c.volumes = append(c.volumes, volume.Target)
		}
	}
	return c
}

func TestComposesLoneNodeSavesToItsVolumeWhenStopped(t *testing.T) {
	t.Parallel()
	checkLoneNode(t, compose(t, "compose.yaml", secrets())["gameserver"].container(t))
}

func TestComposesNodesFindEachOtherAndHandOverWorlds(t *testing.T) {
	t.Parallel()
	variables := secrets()
	variables["POSTGRES_PASSWORD"] = "secret"
	services := compose(t, "compose.cluster.yaml", variables)
	// This is what the postgres image does with its variables.
	postgres, user := postgrestest.Start(t), services["postgres"].Environment["POSTGRES_USER"]
	postgres.Do(fmt.Sprintf("CREATE USER %s PASSWORD '%s'", user, services["postgres"].Environment["POSTGRES_PASSWORD"]))
	postgres.Do(fmt.Sprintf("CREATE DATABASE %s OWNER %[1]s", user))
	node := func(name string) container {
		c := services[name].container(t)
		if c.env["ADVERTISE"] != name+":7400" || !strings.Contains(c.env["STORE_URL"], "@postgres/") {
			t.Fatalf("%s does not name itself and the store by their services: %v", name, c.env)
		}
		c.env["ADVERTISE"], c.env["STORE_URL"] = "127.0.0.1:7400", strings.Replace(c.env["STORE_URL"], "@postgres/", "@"+postgres.Addr()+"/", 1)
		return c
	}
	checkCluster(t, node("one"), node("two"))
}

func TestComposeNamesASecretThatIsMissing(t *testing.T) {
	t.Parallel()
	variables := secrets()
	delete(variables, "JWT_SECRET")
	if _, err := tryCompose(t, "compose.yaml", variables); err == nil || !strings.Contains(err.Error(), "JWT_SECRET") {
		t.Errorf("got %v", err)
	}
}
