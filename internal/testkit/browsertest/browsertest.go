// Package browsertest drives pages in headless Chromium. A page's uncaught
// exception or console error fails the test.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/gameserver/gameserver/internal/testkit"
)

// Browser is one Chromium with an empty profile.
type Browser struct{ ctx context.Context }

// Start runs Chromium until the test ends. Without one on PATH it skips the test.
// It prefers the headless shell, which takes about half the CPU.
func Start(t testing.TB) *Browser {
	t.Helper()
	if shell, err := exec.LookPath("chromium-headless-shell"); err == nil {
		return start(t, shell)
	}
	return StartWhole(t)
}

// StartWhole is Start for a test of the browser around the page: its microphone,
// certificates or Back button.
func StartWhole(t testing.TB, flags ...chromedp.ExecAllocatorOption) *Browser {
	t.Helper()
	return start(t, testkit.Need(t, "Chromium", "chromium", "chromium-browser", "google-chrome"), flags...)
}

func start(t testing.TB, path string, flags ...chromedp.ExecAllocatorOption) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Chromium does not start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(options, flags...)...)
	t.Cleanup(release)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start %s: %v", path, err)
	}
	return &Browser{ctx}
}

// StockVoice gives a microphone that beeps, and leaves WebRTC and autoplay as they are for a player.
func StockVoice() []chromedp.ExecAllocatorOption {
	return []chromedp.ExecAllocatorOption{
		chromedp.Flag("use-fake-device-for-media-stream", true), chromedp.Flag("use-fake-ui-for-media-stream", true),
		// That feature would announce names to the local network.
		chromedp.Flag("disable-features", "WebRtcHideLocalIpsWithMdns,AudioServiceSandbox,site-per-process,Translate"),
	}
}

// LoopbackWebRTC lets voice connect on a machine that has no network.
func LoopbackWebRTC() chromedp.ExecAllocatorOption {
	return chromedp.Flag("allow-loopback-in-peer-connection", true)
}

// FakeMicrophone gives the flags for voice that needs no gesture and no network. The microphone repeats a WAV file, or with none it beeps.
func FakeMicrophone(wav string) []chromedp.ExecAllocatorOption {
	flags := append(StockVoice(), LoopbackWebRTC(), chromedp.Flag("autoplay-policy", "no-user-gesture-required"))
	if wav != "" {
		flags = append(flags, chromedp.Flag("use-file-for-fake-audio-capture", wav))
	}
	return flags
}

// Open loads url in a new 1280 by 720 tab, which closes when t ends. The
// scripts run before the page's own, on every load.
func (b *Browser) Open(t testing.TB, url string, scripts ...string) *Tab {
	t.Helper()
	ctx, stop := chromedp.NewContext(b.ctx)
	tab := &Tab{t: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			tab.judge(message)
		}
	})
	t.Cleanup(func() {
		stop()
		watching.Wait()
	})
	for _, source := range scripts {
		tab.Do(command(page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source}))
	}
	tab.Resize(1280, 720)
	tab.Do(chromedp.Navigate(url))
	return tab
}

// Allow lets console errors pass from now on if they contain one of the texts,
// such as "Failed to load resource" for a request that is meant to fail.
func (tab *Tab) Allow(texts ...string) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	tab.allowed = append(tab.allowed, texts...)
}

func (tab *Tab) judge(message chromedp.ConsoleMessage) {
	if !message.IsException() && message.Type != chromedp.ConsoleError {
		return
	}
	if strings.HasSuffix(message.URL, "/favicon.ico") { // Chromium asks for it at times, whatever icon the page names.
		return
	}
	tab.mu.Lock()
	defer tab.mu.Unlock()
	for _, text := range tab.allowed {
		if strings.Contains(message.Text, text) {
			return
		}
	}
	tab.t.Errorf("the page reported %s (%s:%d)", message.Text, message.URL, message.Line+1)
}
