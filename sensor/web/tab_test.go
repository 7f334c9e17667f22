package web

import (
	"fmt"
	"strings"
	"testing"

	"softsensor/sensor/testbed"
	"softsensor/sensor/testbed/browser"
)

// tab is the status page in a browser.
type tab struct {
	*browser.Tab
	t testing.TB
}

func openTab(t testing.TB, url string) tab {
	t.Helper()
	return tab{browser.Open(t, url), t}
}

// fill sets a field of the open dialog.
func (b tab) fill(name, value string) {
	b.t.Helper()
	b.Set("dialog[open] [name="+name+"]", value)
}

// enterLab types a result and presses Enter.
func (b tab) enterLab(result, sampledAt string) {
	b.t.Helper()
	b.Click("#enter-lab")
	b.fill("sampled_at", sampledAt)
	b.Press(result + browser.Enter)
}

func (b tab) upload(name, content string) {
	b.t.Helper()
	b.Click("#upload-labs")
	b.ChooseFile("[name=file]", name, content)
}

// holdRequests keeps the requests for a path waiting, as a slow link would.
func (b tab) holdRequests(path string) {
	b.t.Helper()
	b.On("body", fmt.Sprintf(`const send = fetch, held = new Promise((release) => { window.release = release; });
		window.fetch = (path, options) => (path.split("?")[0] === %q ? held : Promise.resolve()).then(() => send(path, options))`, path))
}

func (b tab) releaseRequests() { b.On("body", "release()") }

func (b tab) seePeriodFrom(date string) {
	b.t.Helper()
	b.WaitFor(fmt.Sprintf(`document.querySelector(".chart")?.ariaLabel?.includes("from %s")`, date))
}

// drag selects a stretch of the trend, given as shares of its width.
func (b tab) drag(from, to float64) {
	b.t.Helper()
	b.On(".u-over", fmt.Sprintf(`const box = e.getBoundingClientRect();
		for (const [name, at] of [["mouseenter", %[1]v], ["mousedown", %[1]v], ["mousemove", %[2]v], ["mouseup", %[2]v]])
			e.dispatchEvent(new MouseEvent(name, {bubbles: true, clientX: box.x + at * box.width, clientY: box.y + 50, movementX: 1}))`, from, to))
}

// seeLabOnChart steps through the labs by keyboard to the one with the given
// read-out, and checks that a lab's dot is painted under the cursor.
func (b tab) seeLabOnChart(readout string) {
	b.t.Helper()
	b.WaitFor(`!document.querySelector("dialog[open]")`) // nothing behind a dialog takes the focus
	testbed.Eventually(b.t, readout+" on the chart", func() bool {
		b.On(".chart", "e.blur(); e.focus()")
		for range 30 {
			b.Press(browser.ArrowUp)
			if strings.Contains(b.Text(".readout"), readout) {
				return browser.Evaluate[bool](b.Tab, dotUnderCursor)
			}
		}
		return false
	})
}

const dotUnderCursor = `(() => {
	const canvas = document.querySelector("canvas"), box = (selector) => document.querySelector(selector).getBoundingClientRect();
	const x = box(".u-cursor-x").left - box("canvas").left, y = box(".u-cursor-y").top - box("canvas").top;
	const pixel = canvas.getContext("2d").getImageData(x * devicePixelRatio - 1, y * devicePixelRatio - 1, 1, 1).data;
	const hex = "#" + [...pixel.slice(0, 3)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
	return hex === getComputedStyle(canvas).getPropertyValue("--ink");
})()`
