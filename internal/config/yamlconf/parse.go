// Package yamlconf reads a YAML config file strictly into structs, and
// remembers the line of every value so that later checks can point at it.
// Its messages never repeat a value, since any value may be a secret.
package yamlconf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size limit of a file.
const MaxBytes = 1 << 20

// Env looks up a variable, as os.LookupEnv does.
type Env func(name string) (string, bool)

// Parse reads a file's text, expanding aliases, merge keys and ${VAR}. The
// error is for text that cannot be read at all; lesser problems are in the
// report, to which Decode and the caller's own checks add.
func Parse(file string, data []byte, env Env) (*Doc, *Report, error) {
	if len(data) > MaxBytes {
		return nil, nil, fmt.Errorf("%s: the file is larger than the limit of %d bytes", file, MaxBytes)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	documents, err := readDocuments(data)
	if err != nil {
		return nil, nil, syntaxError(file, data, err)
	}
	if len(documents) > 1 {
		return nil, nil, fmt.Errorf("%s:%d: a second YAML document starts here; the file must hold one", file, documents[1].Line)
	}
	doc := &Doc{file: file, root: &node{line: 1}}
	b := builder{env: env, report: doc.NewReport()}
	if len(documents) == 1 {
		doc.root = b.build(documents[0], nil, 0)
	}
	if b.overLimit != nil {
		return nil, nil, fmt.Errorf("%s:%w", file, b.overLimit)
	}
	return doc, b.report, nil
}

// readDocuments returns the root of each document that is not empty.
func readDocuments(data []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.ShortTag() != nullTag {
			roots = append(roots, root)
		}
	}
}

var (
	libraryPrefix  = regexp.MustCompile(`^yaml: (line \d+: )?`)
	unquotedInFlow = regexp.MustCompile(`[\[{,:]\s*\$\{`)
)

// syntaxError finds the first line at which the text fails as the whole does.
// The library names the start of the enclosing block instead, or no line.
func syntaxError(file string, data []byte, cause error) error {
	lines := bytes.SplitAfter(data, []byte("\n"))
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, err := readDocuments(bytes.Join(lines[:i+1], nil))
		return err != nil && err.Error() == cause.Error()
	})
	message := libraryPrefix.ReplaceAllString(cause.Error(), "")
	indent := lines[at][:len(lines[at])-len(bytes.TrimLeft(lines[at], " \t"))]
	switch {
	case strings.HasPrefix(message, "unknown anchor"):
		message = "an alias names no anchor (quote a value that starts with *)"
	case strings.Contains(message, "UTF-8"):
		message += " (save the file as UTF-8)"
	case bytes.ContainsRune(indent, '\t'):
		message += " (indent with spaces, not tabs)"
	case bytes.Contains(slices.Concat(lines[max(at-1, 0):at+1]...), []byte("\u00a0")):
		message += " (this line or the one before has a no-break space; type a plain one)"
	case bytes.HasPrefix(lines[at], []byte("```")):
		message += " (remove the Markdown fence)"
	case unquotedInFlow.Match(lines[at]):
		message += ` (inside { } or [ ], write "${VAR}" in quotes)`
	}
	return fmt.Errorf("%s:%d: invalid YAML: %s", file, at+1, message)
}
