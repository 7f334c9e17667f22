package influx

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	influxdb2 "github.com/influxdata/influxdb-client-go/v2"
	"github.com/tidwall/gjson"

	"softsensor/sensor/endpoint"
)

// Error is a failure that is no point's fault: keep the points and try again.
type Error struct {
	// Configuration is set when waiting will not help: someone must mend the
	// settings or the server.
	Configuration bool
	// Status is the HTTP status, or zero without a reply.
	Status int
	// RetryAfter is the wait that the server asked for, at most MaxRetryAfter.
	RetryAfter time.Duration
	// reply is the server's own explanation.
	reply, text string
}

func (e *Error) Error() string { return e.text }

// MaxRetryAfter caps the wait that a server can ask for.
const MaxRetryAfter = 10 * time.Minute

const (
	writeTimeout = 30 * time.Second
	queryTimeout = 5 * time.Minute
	maxErrorBody = 4 << 10
)

// server carries the client library's requests. The library would follow a
// redirect to a login page and call that success, and it drops the status or
// the explanation of some failures.
type server struct {
	settings         Settings
	client           influxdb2.Client
	http             *http.Client
	database, policy string
	// token is the URL's user:password until authorise reads the file.
	token string
	// failure is why the last request failed.
	failure *Error
}

func newServer(s Settings) (*server, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	certificates, err := endpoint.TLS(s.CAFile, "", "")
	if err != nil {
		return nil, err
	}
	srv := &server{settings: s, http: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: certificates, IdleConnTimeout: time.Minute, ResponseHeaderTimeout: queryTimeout},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	srv.database, srv.policy, _ = strings.Cut(s.Bucket, "/")
	if u, _ := endpoint.Parse(s.URL, "http", "https"); u.User != nil {
		password, _ := u.User.Password()
		srv.token = u.User.Username() + ":" + password
	}
	options := influxdb2.DefaultOptions().SetApplicationName("softsensor").SetPrecision(time.Nanosecond)
	options.HTTPOptions().SetHTTPDoer(srv)
	srv.client = influxdb2.NewClientWithOptions(s.Address(), "", options)
	return srv, nil
}

// Close drops the idle connection.
func (s *server) Close() { s.http.CloseIdleConnections() }

// CheckFiles reads the token and certificates as a request would.
func (s Settings) CheckFiles() error {
	srv, err := newServer(s)
	if err != nil {
		return err
	}
	return srv.authorise()
}

func (s *server) authorise() error {
	if s.settings.TokenFile == "" {
		return nil
	}
	token, err := endpoint.Secret(s.settings.TokenFile)
	if err != nil {
		return &Error{Configuration: true, text: "token_file: " + err.Error()}
	}
	s.token = strings.TrimSpace(token)
	return nil
}

// url returns the address of one of InfluxDB 1's endpoints.
func (s *server) url(path string, query url.Values) string {
	query.Set("db", s.database)
	if s.policy != "" {
		query.Set("rp", s.policy)
	}
	return strings.TrimSuffix(s.settings.Address(), "/") + path + "?" + query.Encode()
}

// Do sends a request. A query must be answered 200, and anything else 204.
func (s *server) Do(request *http.Request) (*http.Response, error) {
	// InfluxDB before 1.8 knows only basic authentication.
	if user, password, paired := strings.Cut(s.token, ":"); paired && !strings.Contains(request.URL.Path, "/api/v2/") {
		request.SetBasicAuth(user, password)
	} else if s.token != "" {
		request.Header.Set("Authorization", "Token "+s.token)
	}
	s.failure = nil
	response, err := s.http.Do(request)
	if err != nil {
		s.failure = s.unreachable(err)
		return nil, s.failure
	}
	want := http.StatusNoContent
	if strings.HasSuffix(request.URL.Path, "/query") {
		want = http.StatusOK
	}
	if response.StatusCode == want {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	s.failure = s.refusal(response)
	return nil, s.failure
}

func (s *server) unreachable(err error) *Error {
	if request := new(url.Error); errors.As(err, &request) {
		err = request.Err
	}
	return &Error{text: fmt.Sprintf("no answer from InfluxDB at %s (%s): check that it runs there and, for https, ca_file", s.settings.Address(), s.withoutSecrets(err.Error()))}
}

func (s *server) refusal(response *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	e := &Error{Status: response.StatusCode, Configuration: true, reply: s.explanation(body), RetryAfter: retryAfter(response.Header.Get("Retry-After"))}
	var mend string
	switch status := e.Status; {
	case status < 400:
		mend = "this is a redirect or another program's page: set url to InfluxDB's own address"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		mend = "put a token with access to the bucket in token_file (user:password for InfluxDB 1)"
	case status == http.StatusNotFound || strings.Contains(e.reply, "retention policy not found"):
		mend = fmt.Sprintf("create the bucket or database %q, or correct url, org and bucket; to read from InfluxDB Cloud, map the bucket to a database name", s.settings.Bucket)
	case status == http.StatusRequestEntityTooLarge:
		mend = "let it, and any proxy before it, take larger requests"
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		mend, e.Configuration = "see its log if this goes on", false
	default:
		mend = "check url, org and bucket"
	}
	e.text = fmt.Sprintf("InfluxDB at %s answers %s: %s", s.settings.Address(), strings.TrimSpace(strconv.Itoa(e.Status)+" "+e.reply), mend)
	return e
}

// explanation returns the text of InfluxDB's JSON error. Any other page is
// left out, since a proxy's may echo the request's headers.
func (s *server) explanation(body []byte) string {
	return strings.Join(strings.Fields(s.withoutSecrets(gjson.GetBytes(body, "error").Str+gjson.GetBytes(body, "message").Str)), " ")
}

// echoedLogin also matches a login that was cut short.
var echoedLogin = regexp.MustCompile(`\b(Basic|Token|Bearer) \S+`)

// withoutSecrets hides the login in a server's words, in each form that a request has it.
func (s *server) withoutSecrets(text string) string {
	if secret := s.token[strings.Index(s.token, ":")+1:]; secret != "" {
		text = strings.NewReplacer(secret, "***", base64.RawStdEncoding.EncodeToString([]byte(s.token)), "***").Replace(text)
	}
	return echoedLogin.ReplaceAllString(text, "$1 ***")
}

func retryAfter(header string) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		wait = time.Until(at)
	}
	return min(max(wait, 0), MaxRetryAfter)
}
