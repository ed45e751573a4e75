package browsertest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/gameserver/gameserver/internal/testkit"
)

// screenshotsVariable names the folder that [Tab.Screenshot] writes to.
const screenshotsVariable = "GAMESERVER_SCREENSHOTS"

// Tab is an open page. Selectors are CSS. A method waits up to
// [testkit.Patience] for its element, and ends the test if it fails.
type Tab struct {
	t   testing.TB
	ctx context.Context
	// lifted is when a finger last left the screen.
	lifted time.Time

	mu      sync.Mutex
	allowed []string
}

func attempt[T any](tab *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(tab.ctx, testkit.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](tab *Tab, what string, action chromedp.Action[T]) T {
	tab.t.Helper()
	result, err := attempt(tab, action)
	if err != nil {
		tab.t.Fatalf("%s: %v", what, err)
	}
	return result
}

func command[P, R any](method cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, method, params)
		return err
	})
}

// Do runs chromedp actions, for what has no method here.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	must(tab, "drive the page", chromedp.Steps(steps...))
}

// Eval gives the value of a JavaScript expression, awaited if it is a promise.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return must(tab, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Run runs JavaScript for its effect.
func (tab *Tab) Run(script string) {
	tab.t.Helper()
	Eval[chromedp.Void](tab, script)
}

// Wait polls a JavaScript expression until it is truthy. One that throws is
// not yet so.
func (tab *Tab) Wait(expression string) {
	tab.t.Helper()
	for deadline := time.Now().Add(testkit.Patience); ; time.Sleep(20 * time.Millisecond) {
		done, err := attempt(tab, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if done {
			return
		}
		if time.Now().After(deadline) {
			text, _ := attempt(tab, chromedp.Evaluate[string]("document.body.innerText"))
			tab.t.Fatalf("gave up waiting until %s (last error: %v); the page says:\n%s", expression, err, text)
		}
	}
}

// WaitText waits until an element that matches the selector contains text.
func (tab *Tab) WaitText(selector, text string) {
	tab.t.Helper()
	tab.Wait(fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))", selector, text))
}

// Text gives an element's text content.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	return must(tab, "read "+selector, chromedp.TextContent(chromedp.CSS(selector)))
}

// Click clicks an element with the mouse.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	must(tab, "click "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// Type focuses an element and types into it. "\r" is the Enter key.
func (tab *Tab) Type(selector, text string) {
	tab.t.Helper()
	must(tab, "type into "+selector, chromedp.SendKeys(chromedp.CSS(selector), text))
}

// KeyDown holds the key with a KeyboardEvent code, such as "KeyW". It types no text.
func (tab *Tab) KeyDown(code string) {
	tab.t.Helper()
	tab.Do(command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Code: code}))
}

// KeyUp lets go of a key.
func (tab *Tab) KeyUp(code string) {
	tab.t.Helper()
	tab.Do(command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyUp, Code: code}))
}

// Press is KeyDown, then KeyUp.
func (tab *Tab) Press(code string) {
	tab.t.Helper()
	tab.KeyDown(code)
	tab.KeyUp(code)
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	must(tab, "reload", chromedp.Reload())
}

// Resize sets the size of the viewport.
func (tab *Tab) Resize(width, height int64) {
	tab.t.Helper()
	must(tab, "resize", chromedp.EmulateViewport(width, height))
}

// Screenshot saves name.png if GAMESERVER_SCREENSHOTS names a folder.
func (tab *Tab) Screenshot(name string) {
	tab.t.Helper()
	dir := os.Getenv(screenshotsVariable)
	if dir == "" {
		return
	}
	picture := must(tab, "take a screenshot", chromedp.CaptureScreenshot())
	if err := os.MkdirAll(dir, 0o750); err != nil {
		tab.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600); err != nil {
		tab.t.Fatal(err)
	}
}
