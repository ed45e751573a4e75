package starter

import (
	"regexp"
	"slices"
	"strings"
)

const maxNameLength = 32

var (
	separators = regexp.MustCompile(`[^a-z0-9]+`)
	// unusable matches the server's own name, and what cannot end a module's
	// path: a major version, a folder that Go treats specially or a Windows device.
	unusable = regexp.MustCompile(`^(host|v\d+|vendor|con|prn|aux|nul|com\d|lpt\d)$`)
)

// pluginName makes from a folder's name one that suits a plugin, a module and a
// program.
func pluginName(folder string, form Form, taken []string) string {
	name := shorten(separators.ReplaceAllString(strings.ToLower(folder), "-"))
	if name == "" || name[0] < 'a' || unusable.MatchString(name) || slices.Contains(taken, name) {
		return shorten(string(form) + "-" + name)
	}
	return name
}

func shorten(name string) string {
	name = strings.TrimLeft(name, "-")
	return strings.TrimRight(name[:min(len(name), maxNameLength)], "-")
}
