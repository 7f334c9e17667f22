package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"

	"github.com/wneessen/go-mail"

	"softsensor/sensor/endpoint"
)

func (s SMTP) secrets() (password string, certificates *tls.Config, err error) {
	if s.PasswordFile != "" {
		if password, err = endpoint.Secret(s.PasswordFile); err != nil {
			return "", nil, fmt.Errorf("smtp: password_file: %w", err)
		}
	}
	if certificates, err = endpoint.TLS(s.CAFile, "", ""); err != nil {
		return "", nil, fmt.Errorf("smtp: %w", err)
	}
	certificates.ServerName = s.Host
	return password, certificates, nil
}

func (s SMTP) send(ctx context.Context, to string, p Plant, m message) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	client, err := s.client(ctx)
	if err != nil {
		return err
	}
	email := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if errors.Join(email.From(s.From), email.To(to)) != nil {
		return &failure{text: "an address cannot be used: check email and from"}
	}
	email.Subject(m.headline(p))
	email.SetGenHeader("Auto-Submitted", "auto-generated") // no out-of-office replies
	email.SetBodyString(mail.TypeTextPlain, m.headline(p)+"\n\n"+m.body(p)+"\n")
	if err = client.DialAndSendWithContext(ctx, email); err == nil || email.IsDelivered() {
		return nil
	}
	return explainSMTP(errors.Join(ctx.Err(), err))
}

// client dials by itself, since the library neither closes a connection whose login failed nor heeds ctx once connected.
func (s SMTP) client(ctx context.Context) (*mail.Client, error) {
	password, certificates, err := s.secrets()
	if err != nil {
		return nil, err
	}
	dial := func(_ context.Context, network, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(s.Host, fmt.Sprint(s.port())))
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if s.security() == TLS {
			return tls.Client(conn, certificates), nil
		}
		return conn, nil
	}
	options := []mail.Option{mail.WithDialContextFunc(dial), mail.WithTimeout(sendTimeout), mail.WithTLSConfig(certificates), mail.WithTLSPolicy(mail.NoTLS)}
	if s.security() == StartTLS {
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	}
	if s.Username != "" {
		options = append(options, mail.WithUsername(s.Username), mail.WithPassword(password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin, mail.SMTPAuthSCRAMSHA256, mail.SMTPAuthCramMD5))
	}
	return mail.NewClient(s.Host, options...)
}

func explainSMTP(err error) *failure {
	refusal := func(code int, mend string) string { return fmt.Sprintf("the mail server answers %d: %s", code, mend) }
	if sending, ok := errors.AsType[*mail.SendError](err); ok && sending.ErrorCode() != 0 {
		switch code := sending.ErrorCode(); {
		case sending.IsTemp():
			return &failure{text: refusal(code, "see its log if this goes on")}
		case sending.Reason == mail.ErrSMTPMailFrom:
			return &failure{text: refusal(code, "it refuses the sender, so check from, and whether it wants a login")}
		case sending.Reason == mail.ErrSMTPRcptTo:
			return &failure{text: refusal(code, "it refuses the recipient, so check email, and whether it wants a login")}
		default:
			return &failure{text: refusal(code, "it refuses the message, so see its log"), ofMessage: true}
		}
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return &failure{text: refusal(reply.Code, "check username and password_file, and see its log")}
	}
	return unreachable(err, "the mail server does not offer the encryption or the login that is set: check port, security and username")
}
