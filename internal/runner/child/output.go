package child

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
)

// maxLineBytes is the length at which a line of output is split.
const maxLineBytes = 64 << 10

// eachLine reads to the end, and skips blank lines.
func eachLine(output io.Reader, handle func(line string)) {
	for lines := bufio.NewReaderSize(output, maxLineBytes); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		if len(line) > 0 {
			handle(string(line))
		}
	}
}

// logLine logs a line of a child's output as the record that it is, if it is
// JSON with a level and a message, and otherwise as text.
func logLine(logger *slog.Logger, source, line string) (isRecord bool) {
	var fields map[string]any
	var level slog.Level
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	err := decoder.Decode(&fields)
	message, hasMessage := fields[slog.MessageKey].(string)
	levelName, _ := fields[slog.LevelKey].(string)
	if err != nil || !hasMessage || level.UnmarshalText([]byte(levelName)) != nil {
		logger.Info("plugin output", source, line)
		return false
	}
	var attrs []slog.Attr
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains([]string{slog.TimeKey, slog.LevelKey, slog.MessageKey, "kind", "plugin"}, key) {
			attrs = append(attrs, slog.Any(key, fields[key]))
		}
	}
	logger.LogAttrs(context.Background(), level, message, attrs...)
	return true
}

// lowestLevel is the lowest standard level that the logger takes.
func lowestLevel(ctx context.Context, logger *slog.Logger) slog.Level {
	for _, level := range []slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelWarn} {
		if logger.Enabled(ctx, level) {
			return level
		}
	}
	return slog.LevelError
}

// isHeadline reports whether a line says more about a crash than the stack
// trace that follows it, as Go and Node print them.
func isHeadline(line string) bool {
	label, _, found := strings.Cut(line, ":")
	return found && (label == "panic" || label == "fatal error" || strings.HasSuffix(label, "Error") || strings.HasPrefix(label, "Error ["))
}
