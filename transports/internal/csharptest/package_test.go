package csharptest_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gameserver/gameserver"
	"github.com/gameserver/gameserver/internal/testkit"
	"github.com/gameserver/gameserver/internal/testkit/dotnettest"
)

var update = flag.Bool("update", false, "write the .meta files that the Unity package lacks")

// Unity skips a file of an installed package that has no .meta file, and cannot write one there.
func TestEveryAssetHasItsMetaFile(t *testing.T) {
	root, owners := os.DirFS(packageDir), map[string]string{}
	testkit.OK(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		if strings.HasSuffix(name, "~") {
			return fs.SkipDir
		}
		if asset, isMeta := strings.CutSuffix(name, ".meta"); isMeta {
			_, err := fs.Stat(root, asset)
			return err
		}
		meta, err := fs.ReadFile(root, name+".meta")
		if err != nil && *update {
			meta = []byte(metaOf(name, entry.IsDir()))
			write(t, filepath.Join(packageDir, name+".meta"), string(meta))
		}
		guid := string(regexp.MustCompile(`(?m)^guid: [0-9a-f]{32}`).Find(meta))
		if guid == "" || owners[guid] != "" {
			t.Errorf("%s has no .meta file with a guid of its own: run this test with -update", name)
		}
		owners[guid] = name
		return nil
	}))
}

func metaOf(name string, isFolder bool) string {
	importer := map[string]string{".cs": "MonoImporter", ".asmdef": "AssemblyDefinitionImporter", ".json": "PackageManifestImporter", ".md": "TextScriptImporter"}[path.Ext(name)]
	if isFolder {
		importer = "folderAsset: yes\nDefaultImporter"
	}
	guid := sha256.Sum256([]byte("com.gameserver.client/" + name))
	return fmt.Sprintf("fileFormatVersion: 2\nguid: %x\n%s:\n  externalObjects: {}\n  userData:\n  assetBundleName:\n  assetBundleVariant:\n", guid[:16], importer)
}

// The package is packed as Unity's tarballs are. Its sources are then compiled into a program, as a Godot project does it.
func TestPackedPackagePlays(t *testing.T) {
	t.Parallel()
	sdk, project := dotnettest.Find(t), t.TempDir()
	source, err := filepath.Abs(packageDir)
	testkit.OK(t, err)
	inProject := func(command *exec.Cmd) string {
		command.Dir = project
		return output(t, command)
	}
	var packs []struct{ Filename string }
	testkit.OK(t, json.Unmarshal([]byte(inProject(exec.CommandContext(t.Context(), testkit.Need(t, "npm", "npm"), "pack", "--json", "--offline", source))), &packs))
	inProject(exec.CommandContext(t.Context(), "tar", "-xzf", packs[0].Filename))
	installed, program := filepath.Join(project, "package"), filepath.Join(project, "Game.dll")
	for _, name := range []string{"package.json.meta", "Runtime.meta", "Runtime/Gameserver.Client.asmdef", "Samples~/Unity/DemoPlayer.cs", "Project~/Gameserver.Client.csproj"} {
		_, err := os.Stat(filepath.Join(installed, name))
		testkit.OK(t, err)
	}
	testkit.OK(t, sdk.Program(t.Context(), program, installed+"/Runtime", installed+"/Samples~/Console"))

	url := serve(t, "demo", gameserver.KindConfig{Plugins: []gameserver.PluginConfig{{Name: "motion"}, {Name: "objectsim"}}})
	first, second := inProject(sdk.Command(t.Context(), program, url)), inProject(sdk.Command(t.Context(), program, url))
	played := regexp.MustCompile(`^signed in as (user-\w+)\n.* is at .*\nwalked forward\nmade object \S+\n$`)
	if a, b := played.FindStringSubmatch(first), played.FindStringSubmatch(second); a == nil || b == nil || a[1] != b[1] {
		t.Errorf("want one player to play twice, and got:\n%s\n%s", first, second)
	}
}

// The engines cannot be run here. Their samples are compiled against stand-ins for the few members that they use.
func TestTheManualsCodeCompiles(t *testing.T) {
	t.Parallel()
	sdk, client := library(t)
	dir := t.TempDir()
	inputs := []string{client, "testdata/engines", "../../../docs/csharp.cs", generate(t, `{
		demo: {plugins: [{name: motion}, {name: objectsim}, {name: relay, config: {chat: {}}}, {name: race}]},
		board: {on_demand: true, plugins: [{name: leaderboard}]}}`)}
	for _, engine := range []string{"Unity", "Godot"} {
		sample, err := os.ReadFile(filepath.Join(packageDir, "Samples~", engine, "DemoPlayer.cs"))
		testkit.OK(t, err)
		inputs = append(inputs, write(t, filepath.Join(dir, engine+".cs"), fmt.Sprintf("namespace %sSample {%s}", engine, sample)))
	}
	testkit.OK(t, sdk.Library(t.Context(), filepath.Join(dir, "Samples.dll"), inputs...))
}
