//go:build linux

package deploy

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/servertest"
)

// A dockerfile has the arguments of each instruction, in order.
type dockerfile struct {
	t            *testing.T
	instructions map[string][]string
}

func readDockerfile(t *testing.T, path string) dockerfile {
	d := dockerfile{t, map[string][]string{}}
	for line := range strings.Lines(strings.ReplaceAll(testkit.ReadFile(t, path), "\\\n", "")) {
		instruction, arguments, _ := strings.Cut(strings.TrimSpace(line), " ")
		d.instructions[instruction] = append(d.instructions[instruction], arguments)
	}
	return d
}

func (d dockerfile) last(instruction string) string {
	all := d.instructions[instruction]
	return all[len(all)-1]
}

func (d dockerfile) list(instruction string) (words []string) {
	_, rest, _ := strings.Cut(d.last(instruction), "[")
	testkit.OK(d.t, json.Unmarshal([]byte("["+rest), &words))
	return words
}

// build runs the first stage's script with this machine's Go, and makes the last stage from what it wrote.
func (d dockerfile) build(buildArgs ...string) v1.Image {
	t, out := d.t, d.t.TempDir()
	script := regexp.MustCompile(`--mount=\S+`).ReplaceAllString(d.last("RUN"), "")
	stage := exec.Command("sh", "-c", strings.ReplaceAll(script, " /out", " "+out))
	stage.Dir, stage.Env = "..", append(os.Environ(), servertest.BuildEnv()...)
	for _, arg := range d.instructions["ARG"] {
		if strings.Contains(arg, "=") {
			stage.Env = append(stage.Env, strings.ReplaceAll(arg, `"`, ""))
		}
	}
	stage.Env = append(stage.Env, buildArgs...)
	output(t, stage)

	if d.last("FROM") != "scratch" {
		t.Fatalf("the image is built on %s", d.last("FROM"))
	}
	image := empty.Image
	for _, arguments := range d.instructions["COPY"] {
		if parts := regexp.MustCompile(`^--from=build (?:--chown=(\S+) )?/out(\S+) (\S+)$`).FindStringSubmatch(arguments); parts != nil {
			var err error
			image, err = mutate.AppendLayers(image, layer(t, out+parts[2], parts[3], parts[1]))
			testkit.OK(t, err)
		}
	}
	image, err := mutate.Config(image, v1.Config{
		User: d.last("USER"), WorkingDir: d.last("WORKDIR"), Entrypoint: d.list("ENTRYPOINT"), Cmd: d.list("CMD"),
		Healthcheck: &v1.HealthConfig{Test: append([]string{"CMD"}, d.list("HEALTHCHECK")...)},
	})
	testkit.OK(t, err)
	return image
}

// ids gives root's for an empty owner.
func ids(t *testing.T, owner string) (user, group int) {
	if owner != "" {
		_, err := fmt.Sscanf(owner, "%d:%d", &user, &group)
		testkit.OK(t, err)
	}
	return user, group
}

func layer(t *testing.T, from, to, owner string) v1.Layer {
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	testkit.OK(t, fs.WalkDir(os.DirFS(from), ".", func(file string, entry fs.DirEntry, err error) error {
		testkit.OK(t, err)
		info, err := entry.Info()
		testkit.OK(t, err)
		header, err := tar.FileInfoHeader(info, "")
		testkit.OK(t, err)
		header.Name, header.Uname, header.Gname = path.Join(".", to, file), "", ""
		header.Uid, header.Gid = ids(t, owner)
		if err := archive.WriteHeader(header); err != nil || entry.IsDir() {
			return err
		}
		_, err = io.WriteString(archive, testkit.ReadFile(t, filepath.Join(from, file)))
		return err
	}))
	testkit.OK(t, archive.Close())
	return static.NewLayer(content.Bytes(), types.DockerUncompressedLayer)
}

// unpack saves the image as `docker save` would, and extracts that file.
func unpack(t *testing.T, image v1.Image) (root string, config v1.Config) {
	saved, root := filepath.Join(t.TempDir(), "image.tar"), t.TempDir()
	testkit.OK(t, tarball.WriteToFile(saved, name.MustParseReference("gameserver:test"), image))
	loaded, err := tarball.ImageFromPath(saved, nil)
	testkit.OK(t, err)
	extract := exec.Command("tar", "--extract", "--numeric-owner", "--directory", root)
	extract.Stdin = mutate.Extract(loaded)
	output(t, extract)
	testkit.OK(t, os.Chmod(root, 0o755))
	file, err := loaded.ConfigFile()
	testkit.OK(t, err)
	return root, file.Config
}

func TestTheImageRunsAsItsUserWithNothingButItsOwnFiles(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can change its root folder and its user")
	}
	const page = "examples/cards/web"
	root, image := unpack(t, readDockerfile(t, "Dockerfile").build("FILES="+page))
	user, group := ids(t, image.User)
	if user == 0 || group == 0 {
		t.Fatalf("the image runs as %q", image.User)
	}
	inside := func(command ...string) *exec.Cmd {
		return &exec.Cmd{Path: command[0], Args: command, Dir: image.WorkingDir, Env: environment(secrets()), SysProcAttr: &syscall.SysProcAttr{
			Chroot: root, Credential: &syscall.Credential{Uid: uint32(user), Gid: uint32(group)}, Pdeathsig: syscall.SIGKILL,
		}}
	}
	players := servertest.FreeAddress(t)
	checkHealth := func() error {
		_, err := try(inside(append(image.Healthcheck.Test[1:], "--url", "http://"+players)...))
		return err
	}
	if err := checkHealth(); err == nil || !strings.Contains(err.Error(), "refused") {
		t.Errorf("with no server, the health check gave %v", err)
	}

	config := "web: " + page + "\nrecord: {all: true}\n" + testkit.ReadFile(t, "compose/gameserver.yaml")
	testkit.OK(t, os.WriteFile(filepath.Join(root, "game/gameserver.yaml"), []byte(config), 0o644))
	command := strings.Join(append(image.Entrypoint, image.Cmd...), " ")
	server := inside(strings.Fields(strings.NewReplacer(":7400", players, ":7401", servertest.FreeAddress(t)).Replace(command))...)
	background(t, server)
	testkit.Eventually(t, "the health check passes", func() bool { return checkHealth() == nil })

	s := servertest.New(t, servertest.Options{})
	s.URL = "http://" + players
	s.Join("arena", "main", "ann")
	if got := s.Request("GET", "/", nil).Body; got != testkit.ReadFile(t, "../"+page+"/index.html") {
		t.Errorf("the game's page is %q", got)
	}
	testkit.OK(t, server.Process.Signal(syscall.SIGTERM))
	testkit.OK(t, server.Wait())
	for _, pattern := range []string{"game/data/gameserver.db", "game/recordings/*"} {
		if found, _ := fs.Glob(os.DirFS(root), pattern); len(found) == 0 {
			t.Errorf("the server wrote no %s", pattern)
		}
	}
}

func TestTheDocsFilesOfSecretsStayOutOfTheBuildAndOfGit(t *testing.T) {
	files := regexp.MustCompile(`\w*\.env\b`).FindAllString(testkit.ReadFile(t, "../docs/deploying.md"), -1)
	if len(files) == 0 {
		t.Fatal("the page names no such file")
	}
	for list, anywhere := range map[string]string{"Dockerfile.dockerignore": "**/", "../.gitignore": ""} {
		for _, file := range files {
			ignored := false
			for line := range strings.Lines(testkit.ReadFile(t, list)) {
				pattern, inAnyFolder := strings.CutPrefix(strings.TrimSpace(line), anywhere)
				matches, _ := path.Match(pattern, file)
				ignored = ignored || inAnyFolder && matches
			}
			if !ignored {
				t.Errorf("%s lets %s in", list, file)
			}
		}
	}
}
