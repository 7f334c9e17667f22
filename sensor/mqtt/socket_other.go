//go:build !linux

package mqtt

import "net"

func acknowledgeAtOnce(net.Conn) {}
