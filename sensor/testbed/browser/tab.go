// Package browser drives a page in a headless browser, for tests. It uses
// Chromium, or Firefox when SOFTSENSOR_BROWSER=firefox.
package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"softsensor/sensor/testbed"
)

// Keys that have no character, as Press takes them.
const (
	Enter      = "\ue006"
	ArrowLeft  = "\ue012"
	ArrowUp    = "\ue013"
	ArrowRight = "\ue014"
)

// Markup would add an element, and a console error, if it were taken for HTML.
const Markup = `</script><img src=x onerror=alert(1)>`

// farZone is the browser's own, so that a time shown in it is noticed.
const farZone = "TZ=Pacific/Auckland"

type driver interface {
	navigate(url string) error
	// evaluate waits for an expression that gives a string, or the promise of one.
	evaluate(expression string) (string, error)
	press(keys string) error
	resize(width, height int) error
	screenshot() ([]byte, error)
	print() ([]byte, error)
	// close ends the browser and returns the console's errors.
	close() []string
}

// Tab is an open page. Any console error fails its test.
type Tab struct {
	t         testing.TB
	driver    driver
	tolerated []string
}

// Open starts a browser that ends with the test.
func Open(t testing.TB, url string) *Tab {
	t.Helper()
	b := &Tab{t: t}
	if os.Getenv("SOFTSENSOR_BROWSER") == "firefox" {
		b.driver = startFirefox(t)
	} else {
		b.driver = startChromium(t)
	}
	t.Cleanup(func() {
		for _, text := range b.driver.close() {
			if !slices.ContainsFunc(b.tolerated, func(part string) bool { return strings.Contains(text, part) }) {
				t.Errorf("console: %s", text)
			}
		}
	})
	b.Navigate(url)
	must(t, b.driver.resize(1280, 900))
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Navigate loads another address.
func (b *Tab) Navigate(url string) {
	b.t.Helper()
	must(b.t, b.driver.navigate(url))
}

// Tolerate allows the console errors that hold one of the parts.
func (b *Tab) Tolerate(parts ...string) { b.tolerated = append(b.tolerated, parts...) }

// Evaluate returns the value of a JavaScript expression, once it has settled.
func Evaluate[T any](b *Tab, expression string) (result T) {
	b.t.Helper()
	text, err := b.driver.evaluate("Promise.resolve(" + expression + ").then((value) => JSON.stringify(value ?? null))")
	must(b.t, err)
	must(b.t, json.Unmarshal([]byte(text), &result))
	return result
}

// On runs JavaScript statements on the element e that the selector finds.
func (b *Tab) On(selector, statements string) {
	b.t.Helper()
	Evaluate[bool](b, fmt.Sprintf(`((e) => { %s })(document.querySelector(%q))`, statements, selector))
}

// Text is what a person can see of an element.
func (b *Tab) Text(selector string) string {
	b.t.Helper()
	text := Evaluate[string](b, fmt.Sprintf(`((e) => e?.checkVisibility() ? e.innerText : "")(document.querySelector(%q))`, selector))
	return strings.Join(strings.Fields(text), " ")
}

// See waits until an element shows each of the parts.
func (b *Tab) See(selector string, parts ...string) {
	b.t.Helper()
	var text string
	shown := false
	defer func() {
		if !shown {
			b.t.Logf("%s shows %q", selector, text)
		}
	}()
	testbed.Eventually(b.t, fmt.Sprintf("%q", parts), func() bool {
		text = b.Text(selector)
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
	})
	shown = true
}

// Miss checks that an element shows none of the parts.
func (b *Tab) Miss(selector string, parts ...string) {
	b.t.Helper()
	text := b.Text(selector)
	for _, part := range parts {
		if strings.Contains(text, part) {
			b.t.Errorf("%s shows %q in %q", selector, part, text)
		}
	}
}

// WaitFor waits until a JavaScript condition holds.
func (b *Tab) WaitFor(condition string) {
	b.t.Helper()
	testbed.Eventually(b.t, condition, func() bool { return Evaluate[bool](b, "Boolean("+condition+")") })
}

// Click waits until a pointer could reach the element. It finds and clicks it in
// one turn of the page's event loop, since a live update may replace it at any time.
func (b *Tab) Click(selector string) {
	b.t.Helper()
	b.WaitFor(fmt.Sprintf(`((e) => {
		if (!e || e.disabled) return false;
		e.scrollIntoView({block: "center", behavior: "instant"});
		const box = e.getBoundingClientRect();
		if (!e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
		e.focus();
		e.click();
		return true;
	})(document.querySelector(%q))`, selector))
}

// Set gives a field a value. Typing into a date field would depend on the browser's language.
func (b *Tab) Set(selector, value string) {
	b.t.Helper()
	b.On(selector, fmt.Sprintf(`e.value = %q; %s`, value, announceChange))
}

const announceChange = `for (const name of ["input", "change"]) e.dispatchEvent(new Event(name, {bubbles: true}))`

// ChooseFile puts a text file into a file field.
func (b *Tab) ChooseFile(selector, name, content string) {
	b.t.Helper()
	b.On(selector, fmt.Sprintf(`const chosen = new DataTransfer(); chosen.items.add(new File([%q], %q)); e.files = chosen.files; %s`, content, name, announceChange))
}

// Press types keys into whatever has the focus.
func (b *Tab) Press(keys string) {
	b.t.Helper()
	must(b.t, b.driver.press(keys))
}

// CheckNoMarkup fails if Markup has become an element.
func (b *Tab) CheckNoMarkup() {
	b.t.Helper()
	if Evaluate[bool](b, `Boolean(document.querySelector("img"))`) {
		b.t.Error("a user's text became markup")
	}
}

// pictures names a folder in which to keep pictures for a person to look at.
var pictures = os.Getenv("SOFTSENSOR_SCREENSHOTS")

func (b *Tab) keep(name string, take func() ([]byte, error)) {
	b.t.Helper()
	content, err := take()
	must(b.t, err)
	if pictures != "" {
		must(b.t, os.WriteFile(filepath.Join(pictures, name), content, 0o600))
	}
}

// Print prints the page on A4.
func (b *Tab) Print(name string) {
	b.t.Helper()
	b.keep(name+".pdf", b.driver.print)
}

// CheckLayouts checks that the page, its dialogs and the parts marked "fits"
// need no scrolling sideways on a phone or a desktop.
func (b *Tab) CheckLayouts(name string) {
	b.t.Helper()
	for _, width := range []int{360, 1280} {
		must(b.t, b.driver.resize(width, 900))
		b.WaitFor(`[...document.querySelectorAll(".chart")].every((e) => e.clientWidth === (e.firstChild?.clientWidth ?? e.clientWidth))`)
		if pictures != "" {
			b.keep(fmt.Sprintf("%s-%d.png", name, width), b.driver.screenshot)
		}
		b.WaitFor(`[document.documentElement, ...document.querySelectorAll("dialog, .fits")].every((e) => e.scrollWidth <= e.clientWidth)`)
	}
}
