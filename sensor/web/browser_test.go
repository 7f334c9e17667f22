package web

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"softsensor/sensor/testbed"
)

// tab is a page in headless Chromium. Any console error fails its test.
type tab struct {
	t   testing.TB
	ctx context.Context

	// errors holds what the console reported, and tolerated the parts of those that the test provokes.
	errors, tolerated []string
}

func openTab(t testing.TB, url string) *tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("chromium is not on PATH")
	}
	must(t, err)
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// Far from the plant's zone, so that a time shown in the browser's own is noticed.
		chromedp.Env("TZ=Pacific/Auckland"),
	)
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &tab{t: t, ctx: ctx}
	console, listened := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(listened)
		for message, err := range console {
			if err == nil && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				b.errors = append(b.errors, message.Text+" at "+message.URL)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		<-listened
		for _, text := range b.errors {
			if !slices.ContainsFunc(b.tolerated, func(part string) bool { return strings.Contains(text, part) }) {
				t.Errorf("console: %s", text)
			}
		}
	})
	b.open(url)
	return b
}

func (b *tab) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

// tolerate allows the console errors that hold one of the parts.
func (b *tab) tolerate(parts ...string) { b.tolerated = append(b.tolerated, parts...) }

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	must(b.t, err)
	return result
}

// text is what a person can see of an element.
func (b *tab) text(selector string) string {
	b.t.Helper()
	text := evaluate[string](b, fmt.Sprintf(`((e) => e?.checkVisibility() ? e.innerText : "")(document.querySelector(%q))`, selector))
	return strings.Join(strings.Fields(text), " ")
}

// see waits until an element shows each of the parts.
func (b *tab) see(selector string, parts ...string) {
	b.t.Helper()
	var text string
	shown := false
	defer func() {
		if !shown {
			b.t.Logf("%s shows %q", selector, text)
		}
	}()
	testbed.Eventually(b.t, fmt.Sprintf("%q", parts), func() bool {
		text = b.text(selector)
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
	})
	shown = true
}

func (b *tab) waitFor(condition string) {
	b.t.Helper()
	testbed.Eventually(b.t, condition, func() bool { return evaluate[bool](b, "Boolean("+condition+")") })
}

// click waits until a pointer could reach the element. It finds and clicks it in
// one turn of the page's event loop, since a live update may replace it at any time.
func (b *tab) click(selector string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf(`((e) => {
		if (!e || e.disabled) return false;
		e.scrollIntoView({block: "center", behavior: "instant"});
		const box = e.getBoundingClientRect();
		if (!e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
		e.focus();
		e.click();
		return true;
	})(document.querySelector(%q))`, selector))
}

// fill sets a field of the open dialog. Typing into a date field would depend on the browser's language.
func (b *tab) fill(name, value string) {
	b.t.Helper()
	evaluate[bool](b, fmt.Sprintf(`((e) => { e.value = %q; return e.dispatchEvent(new Event("input", {bubbles: true})) })(
		document.querySelector("dialog[open] [name=%s]"))`, value, name))
}

// enterLab types a result and presses Enter.
func (b *tab) enterLab(result, sampledAt string) {
	b.t.Helper()
	b.click("#enter-lab")
	b.fill("sampled_at", sampledAt)
	b.do(chromedp.KeyEvent(result + kb.Enter))
}

func (b *tab) upload(path string) {
	b.t.Helper()
	b.click("#upload-labs")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{path}))
	b.click("#upload-form .primary")
}

// seeLabOnChart steps through the labs by keyboard to the one with the given
// read-out, and checks that a lab's dot is painted under the cursor.
func (b *tab) seeLabOnChart(readout string) {
	b.t.Helper()
	b.waitFor(`!document.querySelector("dialog[open]")`) // nothing behind a dialog takes the focus
	testbed.Eventually(b.t, readout+" on the chart", func() bool {
		b.do(chromedp.Blur(chromedp.CSS(".chart")), chromedp.Focus(chromedp.CSS(".chart")))
		for range 30 {
			b.do(chromedp.KeyEvent(kb.ArrowLeft))
			if strings.Contains(b.text(".readout"), readout) {
				return evaluate[bool](b, dotUnderCursor)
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

// screenshots names a folder in which to keep pictures for a person to look at.
var screenshots = os.Getenv("SOFTSENSOR_SCREENSHOTS")

func (b *tab) keep(name string, content []byte) {
	b.t.Helper()
	if screenshots != "" {
		must(b.t, os.WriteFile(filepath.Join(screenshots, name), content, 0o600))
	}
}

// checkLayouts checks that the page fits a desktop and a phone, light and dark.
func (b *tab) checkLayouts(name string) {
	b.t.Helper()
	for _, view := range []struct {
		width  int64
		scheme string
	}{{360, "dark"}, {360, "light"}, {1280, "dark"}, {1280, "light"}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}},
		})
		must(b.t, err)
		b.do(chromedp.EmulateViewport(view.width, 900))
		b.waitFor(`[...document.querySelectorAll(".chart")].every((e) => e.clientWidth === e.firstChild?.clientWidth)`)
		b.waitFor(`document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
		if screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			must(b.t, err)
			b.keep(fmt.Sprintf("%s-%d-%s.png", name, view.width, view.scheme), picture)
		}
	}
}
