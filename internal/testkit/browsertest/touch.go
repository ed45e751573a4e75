package browsertest

import (
	"fmt"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// doubleTapTime is longer than Chromium waits for the second tap of a pair.
const doubleTapTime = 450 * time.Millisecond

// Point is a place in the viewport, in CSS pixels.
type Point struct{ X, Y float64 }

// Centre waits until a click on the middle of an element would reach it, and gives that place.
func (tab *Tab) Centre(selector string) Point {
	tab.t.Helper()
	centre := fmt.Sprintf(`((target) => {
		const box = target.getBoundingClientRect(), X = box.x + box.width / 2, Y = box.y + box.height / 2;
		return target.contains(document.elementFromPoint(X, Y)) && { X, Y };
	})(document.querySelector(%q))`, selector)
	tab.Wait("window.lastCentre = " + centre)
	return Eval[Point](tab, "lastCentre")
}

// ClickAt clicks whatever is at a place. The second click of a double click has a count of 2.
func (tab *Tab) ClickAt(at Point, count int64) {
	tab.t.Helper()
	for _, phase := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
		tab.Do(command(input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: phase, X: at.X, Y: at.Y, Button: input.MouseButtonLeft, ClickCount: count}))
	}
}

// Phone makes the tab a touch screen of that size.
func (tab *Tab) Phone(width, height int64) {
	tab.t.Helper()
	must(tab, "become a phone", chromedp.EmulateViewport(width, height, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

// Touch puts fingers down, which stay until [Tab.Lift]. To add one, name those that are down first.
func (tab *Tab) Touch(fingers ...Point) {
	tab.t.Helper()
	var points []*input.TouchPoint
	for i, at := range fingers {
		points = append(points, &input.TouchPoint{X: at.X, Y: at.Y, ID: new(float64(i))})
	}
	tab.Do(command(input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: input.DispatchTouchEventTypeTouchStart, TouchPoints: points}))
}

// Lift takes every finger off the screen.
func (tab *Tab) Lift() {
	tab.t.Helper()
	tab.Do(command(input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}}))
	tab.lifted = time.Now()
}

// Tap touches an element. It is never the second tap of a double tap.
func (tab *Tab) Tap(selector string) {
	tab.t.Helper()
	time.Sleep(doubleTapTime - time.Since(tab.lifted))
	at := tab.Centre(selector)
	tab.Touch(at)
	tab.Lift()
}

// ExpectApart fails the test if a shown element that matches the selector
// covers another, or leaves the screen.
func (tab *Tab) ExpectApart(selector string) {
	tab.t.Helper()
	faults := Eval[[]string](tab, fmt.Sprintf(`((shown) => shown.length < 2 ? ["fewer than two are shown"] : shown.flatMap((one, i) => {
		const a = one.getBoundingClientRect(), name = (e) => e.id || e.className, { width, height } = visualViewport;
		const covers = (b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
		const faults = shown.slice(0, i).filter((other) => covers(other.getBoundingClientRect())).map((other) => name(one) + " covers " + name(other));
		if (a.left < -1 || a.top < -1 || a.right > width + 1 || a.bottom > height + 1) faults.push(name(one) + " leaves the screen");
		return faults;
	}))([...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()))`, selector))
	if len(faults) > 0 {
		tab.t.Errorf("in a viewport of %s: %q", Eval[string](tab, `innerWidth + " by " + innerHeight`), faults)
	}
}
