package browser_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"snapup/internal/dev/localstack"
	"snapup/internal/testing/apptest"
)

const (
	patience     = time.Minute
	lookInterval = 40 * time.Millisecond
)

// tab drives a browser as a person would: by what is written on the page. Any console error fails the test,
// and Chromium reports each breach of the content security policy as one.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string

	mutex    sync.Mutex
	expected []string
}

func newTab(t *testing.T, w *town) *tab {
	t.Helper()
	path, err := localstack.FindProgram("chromium", "chromium-browser", "google-chrome")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true))
	if err == nil { // otherwise chromedp looks where macOS keeps applications
		options = append(options, chromedp.ExecPath(path))
	}
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	b := &tab{t: t, ctx: ctx, url: w.url}
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err == nil && (message.Type == "error" || message.Type == chromedp.ConsoleException) &&
				!b.isExpected(message.Text) {
				t.Errorf("console error at %s:%d: %s", message.URL, message.Line+1, message.Text)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		listening.Wait()
	})
	b.resize(390, 844)
	b.open("/docs") // any page, to reach the storage of the site
	b.speak("en")
	return b
}

// expectError lets console errors that mention text pass.
func (b *tab) expectError(text string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.expected = append(b.expected, text)
}

func (b *tab) isExpected(message string) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.ContainsFunc(b.expected, func(text string) bool { return strings.Contains(message, text) })
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	apptest.Must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *tab) resize(width, height int64) { b.do(chromedp.EmulateViewport(width, height)) }

// open loads a page afresh.
func (b *tab) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.url+path))
}

// goTo moves within the page that is open.
func (b *tab) goTo(route string, args ...any) {
	b.t.Helper()
	b.until(`hash => new Promise(moved => {
		if (location.hash === hash) return moved(true);
		addEventListener('hashchange', () => setTimeout(moved, 0, true), {once: true});
		location.hash = hash;
	})`, "#"+fmt.Sprintf(route, args...))
}

// speak and remember take effect at the next open.
func (b *tab) speak(language string) { b.store("snapup.language", language) }

func (b *tab) remember(page string, who apptest.Person) { b.store("snapup.token."+page, who.Token) }

func (b *tab) store(key, value string) {
	b.until(`(key, value) => (localStorage.setItem(key, value), true)`, key, value)
}

// find is in scope of each script. It returns the shown elements that fit a selector and hold a text, within the dialog
// if one is open.
const find = `const find = (selector, text = '') => [...(document.querySelector('dialog[open]') ?? document).querySelectorAll(selector)]
	.filter(element => element.checkVisibility() && (element.textContent + element.ariaLabel).includes(text));`

// until calls a JavaScript function again and again until it gives something truthy, and returns that as text.
func (b *tab) until(function string, args ...any) string {
	b.t.Helper()
	encoded, _ := json.Marshal(append([]any{}, args...))
	script := fmt.Sprintf(`(async () => { %s return String(await (%s)(...%s) || '') })()`, find, function, encoded)
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	for {
		result, err := chromedp.Run(ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
		if result != "" {
			return result
		}
		if ctx.Err() != nil {
			shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.href + '\n' + document.body.innerText`))
			b.t.Fatalf("still waiting with %s (%v) on %s", encoded, err, strings.Join(strings.Fields(shown), " "))
		}
		time.Sleep(lookInterval)
	}
}

// see waits for an element that holds text, and returns all of its text.
func (b *tab) see(selector, text string) string {
	b.t.Helper()
	return b.until(
		`(selector, text) => find(selector, text).slice(0, 1).map(element => element.textContent.trim() || ' ')[0]`, selector, text)
}

func (b *tab) seeNo(selector, text string) {
	b.t.Helper()
	b.until(`(selector, text) => find(selector, text).length === 0`, selector, text)
}

// press clicks the first button or link within scope that holds text, once it is enabled and nothing covers it.
func (b *tab) press(scope, text string) {
	b.t.Helper()
	b.until(`(scope, text) => {
		const [target] = find(scope + ' :is(a, button, summary):not(:disabled, [aria-busy=true])', text);
		if (!target) return false;
		target.scrollIntoView({block: 'center', inline: 'center'});
		const box = target.getClientRects()[0];
		if (!target.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
		target.click();
		return true;
	}`, scope, text)
}

// fill types over what the input of that label holds.
func (b *tab) fill(label, text string) {
	b.t.Helper()
	b.until(`label => {
		const target = find('label > span', label)[0]?.nextElementSibling ?? find('input', label)[0];
		target?.focus();
		target?.select();
		return target === document.activeElement;
	}`, label)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	apptest.Must(b.t, err)
}

func (b *tab) enter() { b.do(chromedp.KeyEvent(kb.Enter)) }

// confirm goes ahead with the dialog that is opening.
func (b *tab) confirm(text string) {
	b.t.Helper()
	b.press("dialog", text)
	b.until(`() => !document.querySelector('dialog')`)
}
