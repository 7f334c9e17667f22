package browser

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"softsensor/sensor/testbed"
)

type chromium struct {
	ctx    context.Context
	stop   func()
	errors []string
}

func startChromium(t testing.TB) *chromium {
	t.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(testbed.Find(t, "chromium")), chromedp.DisableGPU, chromedp.Env(farZone),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	console, listened := chromedp.Console(ctx), make(chan struct{})
	c := &chromium{ctx: ctx, stop: func() { closeTab(); stopBrowser(); <-listened }}
	go func() {
		defer close(listened)
		for message, err := range console {
			if err == nil && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				c.errors = append(c.errors, message.Text+" at "+message.URL)
			}
		}
	}()
	return c
}

func run[T any](c *chromium, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(c.ctx, testbed.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (c *chromium) do(action chromedp.Action[chromedp.Void]) error {
	_, err := run(c, action)
	return err
}

func (c *chromium) navigate(url string) error { return c.do(chromedp.Navigate(url)) }

func (c *chromium) evaluate(expression string) (string, error) {
	return run(c, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
}

func (c *chromium) press(keys string) error {
	return c.do(chromedp.KeyEvent(strings.NewReplacer(Enter, kb.Enter, ArrowLeft, kb.ArrowLeft, ArrowUp, kb.ArrowUp, ArrowRight, kb.ArrowRight).Replace(keys)))
}

func (c *chromium) resize(width, height int) error {
	return c.do(chromedp.EmulateViewport(int64(width), int64(height)))
}

func (c *chromium) screenshot() ([]byte, error) { return run(c, chromedp.FullScreenshot(100)) }

func (c *chromium) print() ([]byte, error) {
	return run(c, chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
}

func (c *chromium) close() []string {
	c.stop()
	return c.errors
}
