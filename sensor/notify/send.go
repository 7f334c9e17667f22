package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"syscall"
	"time"
)

// sendTimeout bounds one try.
const sendTimeout = 30 * time.Second

// failure is why a message was not delivered, in words of our own: a server's or a library's may hold the address.
type failure struct {
	text string
	// ofMessage tells that another message may well get through.
	ofMessage bool
}

func (f *failure) Error() string { return f.text }

func (s Settings) send(ctx context.Context, d Destination, p Plant, m message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if d.Email != "" {
		return s.SMTP.send(ctx, d.Email, p, m)
	}
	return d.post(ctx, p, m)
}

// Test sends each destination a message that says it is a test, and returns their outcomes in order.
func (s Settings) Test(ctx context.Context, p Plant) []error {
	m := message{Alarm: testAlarm, Time: time.Now().UTC().Truncate(time.Second), Details: []string{"This is a test. The plant's alarms will reach you here."}}
	outcomes := make([]error, len(s.Destinations))
	var tries sync.WaitGroup
	for i, d := range s.Destinations {
		tries.Go(func() { outcomes[i] = s.send(ctx, d, p, m) })
	}
	tries.Wait()
	return outcomes
}

// unreachable words a fault of the network, or gives otherwise for any other.
func unreachable(err error, otherwise string) *failure {
	timeout, isNet := errors.AsType[net.Error](err)
	switch {
	case errors.As(err, new(*net.DNSError)):
		otherwise = "the server's name is not found: check its spelling, and this machine's DNS"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		otherwise = "the server's certificate is not trusted: check ca_file, the server's name and this machine's date"
	case errors.Is(err, syscall.ECONNREFUSED):
		otherwise = "the connection is refused: check the port, and that the server runs"
	case isNet && timeout.Timeout():
		otherwise = "the server does not answer in time: check the address, and that a firewall lets this machine reach it"
	}
	return &failure{text: otherwise}
}
