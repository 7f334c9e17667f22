package mqtt

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"net/url"
	"slices"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// socket is a TCP connection tuned for many small messages.
type socket struct {
	net.Conn
	// reader spares paho three system calls for each message.
	reader *bufio.Reader
}

func (s socket) Read(p []byte) (int, error) {
	if s.reader.Buffered() == 0 {
		acknowledgeAtOnce(s.Conn)
	}
	return s.reader.Read(p)
}

func openSocket(ctx context.Context, broker *url.URL, options *paho.ClientOptions) (net.Conn, error) {
	conn, err := options.Dialer.DialContext(ctx, "tcp", broker.Host)
	if err != nil {
		return nil, err
	}
	conn = socket{conn, bufio.NewReaderSize(conn, 32<<10)}
	if slices.Contains(tlsSchemes, broker.Scheme) {
		options.TLSConfig.ServerName = broker.Hostname()
		conn = tls.Client(conn, options.TLSConfig)
	}
	return conn, nil
}
