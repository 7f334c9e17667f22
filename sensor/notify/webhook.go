package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/endpoint"
)

func parseWebhook(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("this is not a web address: give the whole of it, beginning with https://")
	}
	return u, nil
}

// webhook reads the address and the certificates anew, so that a change needs no restart.
func (d Destination) webhook() (u *url.URL, certificates *tls.Config, err error) {
	address := d.Webhook
	if d.WebhookFile != "" {
		address, err = endpoint.Secret(d.WebhookFile)
	}
	if err == nil {
		u, err = parseWebhook(address)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("webhook_file: %w", err)
	}
	certificates, err = endpoint.TLS(d.CAFile, "", "")
	return u, certificates, err
}

type webhookBody struct {
	Plant string           `json:"plant"`
	Alarm sensor.AlarmName `json:"alarm"`
	// Target is the first of Targets, or empty.
	Target  string    `json:"target"`
	Targets []string  `json:"targets"`
	Active  bool      `json:"active"`
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
	Text    string    `json:"text"`
	// Markdown stays false, or Slack would put the middle of flow_in_2 in italics.
	Markdown bool `json:"mrkdwn"`
}

// chatText keeps a plant's words from becoming a link or a call to a whole channel.
var chatText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(")

func (d Destination) post(ctx context.Context, p Plant, m message) error {
	u, certificates, err := d.webhook()
	if err != nil {
		return err
	}
	content := webhookBody{Plant: p.Name, Alarm: m.Alarm, Targets: append([]string{}, m.Targets...), Active: m.Active, Time: m.Time,
		Message: m.detail(), Text: chatText.Replace(m.headline(p) + "\n" + m.body(p))}
	if len(m.Targets) > 0 {
		content.Target = m.Targets[0]
	}
	body, err := json.Marshal(content)
	if err != nil {
		return &failure{text: "the message cannot be written as JSON", ofMessage: true}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(body))
	if err != nil {
		return &failure{text: "the address cannot be used: check it"}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "softsensor")
	client := http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: certificates, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return unreachable(err, "the connection fails: check the address, and whether it begins with https:// or http://")
	}
	defer response.Body.Close()
	return judgeStatus(response.StatusCode)
}

func judgeStatus(code int) error {
	f, mend := &failure{}, "check that the address is whole and still valid"
	switch {
	case code >= 200 && code < 300:
		return nil
	case code < 400:
		mend = "a redirect is not followed, so give the address that it leads to"
	case code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		mend = "see that service if this goes on"
	case code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge || code == http.StatusUnprocessableEntity:
		f.ofMessage, mend = true, "check that it takes JSON with a text field"
	}
	f.text = fmt.Sprintf("the server answers %d %s: %s", code, http.StatusText(code), mend)
	return f
}
