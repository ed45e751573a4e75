//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// publish runs the studies that are asked for. It prints each one's section,
// and with -report puts it into the page at once, so a later failure loses nothing.
func (l *lab) publish(ctx context.Context) error {
	setup, err := l.describeSetup(ctx)
	if err != nil {
		return err
	}
	page := filepath.Join(l.report, "performance.md")
	emit := func(name, markdown string) error {
		fmt.Println(markdown)
		if l.report == "" {
			return nil
		}
		return replaceSection(page, name, markdown)
	}
	if err := emit("setup", setup); err != nil {
		return err
	}
	for _, s := range studies() {
		if l.study != "" && l.study != s.name {
			continue
		}
		markdown, studyErr := s.run(l, ctx)
		if studyErr == nil {
			studyErr = emit(s.name, markdown)
		}
		err = errors.Join(err, studyErr)
	}
	if l.report != "" && len(l.compared) > 0 {
		images := filepath.Join(l.report, "images")
		err = errors.Join(err, os.MkdirAll(images, 0o755), os.WriteFile(filepath.Join(images, "performance.svg"), chart(l.compared), 0o644))
	}
	return err
}

func (l *lab) describeSetup(ctx context.Context) (string, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	cpus, cpuErr := proc.CPUInfo()
	node, nodeErr := runTool(ctx, l.source, "node", "-p",
		`"Node " + process.versions.node + ", Colyseus " + require("./package.json").dependencies["@colyseus/core"]`)
	if err := errors.Join(cpuErr, nodeErr); err != nil {
		return "", err
	}
	return fmt.Sprintf("Measured on %s with `-repeats %d -warmup %s -window %s`: %s, %d cores, Linux, %s, %s.\n",
		time.Now().Format(time.DateOnly), l.repeats, l.warmup, l.window, cpus[0].ModelName, len(cpus), runtime.Version(), node), nil
}

// replaceSection rewrites what lies between a page's two markers for name.
func replaceSection(page, name, markdown string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	begin, end := "<!-- begin "+name+" -->", "<!-- end "+name+" -->"
	before, rest, _ := strings.Cut(string(text), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s lacks %s followed by %s", page, begin, end)
	}
	return os.WriteFile(page, []byte(before+begin+"\n\n"+markdown+"\n"+end+after), 0o644)
}
