package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gameserver/gameserver/internal/config/yamlconf"
	"github.com/gameserver/gameserver/internal/suggest"
)

// Load reads and checks a YAML file. The error lists every problem, each
// with its line. Relative paths are made absolute, from the file's folder. Keys
// that the file leaves out stay zero, so their defaults follow later changes.
func Load(path string) (Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return Config{}, fmt.Errorf("read config: %w%s", err, similarFile(path))
	}
	defer file.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(file, yamlconf.MaxBytes+1))
	if err != nil {
		return Config{}, fmt.Errorf("read config: %w", err)
	}
	env := dotEnv{path: filepath.Join(filepath.Dir(path), ".env")}
	c, err := parse(path, data, env.lookup)
	return c, cmp.Or(env.err, err)
}

// similarFile suggests a YAML file beside one that is not there.
func similarFile(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path)) // then there is nothing to suggest
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); name == filepath.Base(path) {
			return ""
		} else if strings.Contains(name, ".yaml") || strings.Contains(name, ".yml") {
			names = append(names, name)
		}
	}
	return suggest.Hint(filepath.Base(path), names)
}

// LoadEmbedded is [Load] for a game whose config, page and other files are all
// in files. Its saves stay in memory unless Store is set.
func LoadEmbedded(files fs.FS, name string) (Config, error) {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return Config{}, err
	}
	c, err := parse(name, data, os.LookupEnv)
	c.embedded = files
	return c, err
}

// parse is Load for a file's bytes. The file need not exist.
func parse(path string, data []byte, env yamlconf.Env) (Config, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Config{}, fmt.Errorf("find the folder of %s: %w", path, err)
	}
	doc, report, err := yamlconf.Parse(path, data, env)
	if err != nil {
		return Config{}, err
	}
	c := Config{doc: doc, dir: dir}
	doc.Decode(&c, durationWords(), report)
	c.anchorPaths()
	checker{report}.config(WithDefaults(c).Config)
	if err := report.Err(); err != nil {
		return Config{}, err
	}
	return c, nil
}

func durationWords() yamlconf.Words {
	return yamlconf.Words{
		"idle_stop": {{Text: "never", Value: Forever}},
		"retain":    {{Text: "forever", Value: Forever}, {Text: "true", Value: Forever}, {Text: "false", Value: 0}},
	}
}

func (c *Config) anchorPaths() {
	paths := []*string{&c.TLS.Cert, &c.TLS.Key, &c.Admin.TLS.Cert, &c.Admin.TLS.Key, &c.Store.Dir, &c.Record.Dir, &c.Web}
	for _, kind := range c.Kinds {
		for _, plugin := range kind.Plugins {
			// A bare program name is looked for on PATH.
			if len(plugin.Command) > 0 && strings.Contains(filepath.ToSlash(plugin.Command[0]), "/") {
				paths = append(paths, &plugin.Command[0])
			}
		}
	}
	for _, path := range paths {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(c.dir, *path)
		}
	}
}

// Check lists every problem that the config has by itself, each at its line.
func (c Effective) Check() error {
	report := c.NewReport()
	checker{report}.config(c.Config)
	return report.Err()
}

// NewReport starts a list of problems, which it places in the config's file.
func (c Effective) NewReport() *yamlconf.Report { return c.doc.NewReport() }

// PluginJSON returns the plugin's config as a JSON object.
func PluginJSON(p PluginConfig) (json.RawMessage, error) {
	if p.Config == nil {
		return json.RawMessage("{}"), nil
	}
	return json.Marshal(p.Config)
}

// PluginError places a plugin's complaint at its file and line. path leads
// into the plugin's config, by keys and decimal indexes; with none, the error
// points at the plugin's entry.
func (c Effective) PluginError(kind, plugin string, path []string, message string) error {
	at := yamlconf.Path{"kinds", kind, "plugins", plugin}
	message = maskVariables(message, c.doc.Variables(at.Key("config")))
	if len(path) > 0 {
		at = at.Key("config").Key(path...)
	}
	report := c.doc.NewReport()
	report.Addf(at, "%s", message)
	return report.Err()
}

// maskVariables masks each secret in message, bare or quoted. One of under four bytes
// is masked only in quotes, or it would blot out parts of words.
func maskVariables(message string, secrets []string) string {
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		pairs = append(pairs, quoted, strconv.Quote(masked))
		if len(secret) >= 4 {
			pairs = append(pairs, quoted[1:len(quoted)-1], masked, secret, masked)
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
